"""The languages that `general` gives to untagged authors: `python -m benchmarks.languages`."""

import time
from dataclasses import replace

import numpy as np

import gp_models
from benchmarks.common import data, record
from gp_models.core.author import UNKNOWN_LANGUAGE
from pipelines.corpus import as_corpus

# Each corpus's language, where its files do not name it.
CORPORA = {
    "pan15": None,
    "pan18": None,
    "tables/casino.jsonl": "en",
    "tables/seimas.csv": "lt",
    "corpora/uagec.jsonl": "uk",
    "corpora/profiles.jsonl": "en",
}


def measure(authors, truth):
    untagged, general = [replace(author, lang=UNKNOWN_LANGUAGE) for author in authors], gp_models.load("general")
    started = time.process_time()
    found = np.array([author.lang for author in general.with_languages(untagged)])
    elapsed = time.process_time() - started
    right, undetermined = found == truth, found == UNKNOWN_LANGUAGE
    shares = {"right": right.mean(), "wrong": (~right & ~undetermined).mean(), "und": undetermined.mean()}
    return {"authors": len(authors), **shares, "ms_per_author": 1000 * elapsed / len(authors)}


def main():
    rng, rows = np.random.default_rng(0), []
    for corpus, lang in CORPORA.items():
        authors = [author for author in as_corpus(data(corpus)) if author.has_text]
        truth = np.array([lang or author.lang for author in authors])
        rows.append({"corpus": corpus, "posts": "all", **measure(authors, truth)})
        for count in 10, 1:
            if np.median([len(author.posts) for author in authors]) > count:
                drawn = (rng.permutation(len(author.posts))[:count] for author in authors)
                cut = [replace(a, posts=[a.posts[k] for k in kept]) for a, kept in zip(authors, drawn, strict=True)]
                rows.append({"corpus": corpus, "posts": count, **measure(cut, truth)})
    record("languages", rows)


if __name__ == "__main__":
    main()
