"""`general` on PAN's tweets, which it never saw, and `was_trained_on`: `python -m benchmarks.general`."""

import time
from dataclasses import replace

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import pipelines
from benchmarks.common import data, record
from gp_models.general.seen import was_trained_on
from scripts.build_general import read_sources

WITHOUT_STOP_WORDS = CountVectorizer(stop_words="english").build_analyzer()
# Shapes in which a researcher may hold a training author's posts.
SHAPES = {
    "whole": lambda posts: posts,
    "one cell, in upper case": lambda posts: ["\n\n".join(posts).upper()],
    "without stop words": lambda posts: [" ".join(WITHOUT_STOP_WORDS(post)) for post in posts],
    "every other post": lambda posts: posts[::2],
    "first post": lambda posts: posts[:1],
    "first 1,000 characters": lambda posts: [" ".join(posts)[:1000]],
}


def recognition(authors):
    was_trained_on(authors[:1])
    started = time.process_time()
    found = was_trained_on(authors)
    return {"recognised": np.mean(found), "recognition_seconds": time.process_time() - started}


def scored(authors, lang):
    scores = pipelines.evaluate("general", authors)["languages"][lang]
    figures = {"accuracy": scores["accuracy"]["text"], "auc": scores["auc"], **scores["recall"]}
    return {
        **figures,
        "calibration_error": scores["calibration"]["error"],
        "noise_floor": scores["calibration"]["noise_floor"],
    }


def main():
    rows = []
    for corpus, lang in [("pan18", "en"), ("pan18", "es"), ("pan15", "en"), ("pan15", "es")]:
        authors = list(pipelines.read_corpus(data(corpus), lang=lang))
        row = {"corpus": corpus, "lang": lang, "posts": "whole", "authors": len(authors)}
        rows.append(row | scored(authors, lang) | recognition(authors))
        for count in (30, 10, 1) if corpus == "pan18" else ():
            shortened = [replace(author, posts=author.posts[:count]) for author in authors]
            rows.append(row | {"posts": f"first {count}"} | scored(shortened, lang))
    for corpus, authors in read_sources(data()).items():
        for shape, reshape in SHAPES.items():
            reshaped = [replace(author, posts=reshape(author.posts)) for author in authors]
            row = {"corpus": corpus, "lang": authors[0].lang, "posts": shape, "authors": len(authors)}
            rows.append(row | recognition(reshaped))
    record("general", rows)


if __name__ == "__main__":
    main()
