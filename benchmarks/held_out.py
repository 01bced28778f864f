"""A model trained on two thirds of a pan18 language, and the third that it never saw."""

from dataclasses import replace

from sklearn.model_selection import train_test_split

import gp_models
import pipelines
from benchmarks.common import data
from gp_models import InputError
from gp_models.system.files import cache_folder


def held_out(lang, model="ngram", seed=0):
    """The run is kept in the cache folder, since several benchmarks use it."""
    authors = list(pipelines.read_corpus(data("pan18", lang)))
    known, unseen = train_test_split(authors, test_size=1 / 3, stratify=[a.label for a in authors], random_state=seed)
    folder = cache_folder() / "benchmarks" / f"{model}-{lang}-{seed}"
    try:
        run = pipelines.train(known, folder, model=model, seed=seed)
    except InputError:
        run = pipelines.train(known, folder, model=model, seed=seed, overwrite=True)
    return run, gp_models.load(run), unseen


def first_posts(authors, count, start=0):
    return [replace(author, posts=author.posts[start : start + count]) for author in authors]
