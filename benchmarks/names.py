"""The look-up of names, and the views of names and bios: `python -m benchmarks.names`."""

import tempfile
from dataclasses import replace

import numpy as np

import pipelines
from benchmarks.common import data, record
from gp_models.core.author import FEMALE, MALE
from gp_models.profiles.first_names import name_log_odds
from pipelines.corpus import as_corpus

SEEDS = range(5)


def look_up(corpus, lang):
    authors = list(as_corpus(data("corpora", f"{corpus}.jsonl")))
    log_odds, labels = name_log_odds([a.name for a in authors], lang), np.array([a.label for a in authors])
    right = np.select([log_odds > 0, log_odds < 0], [FEMALE, MALE], "") == labels
    groups = {label: labels == label for label in np.unique(labels)} | {"people": np.isin(labels, [FEMALE, MALE])}
    for group, rows in groups.items():
        answered = rows & np.isfinite(log_odds)
        figures = {"coverage": answered.sum() / rows.sum(), "error_if_answered": 1 - right[answered].mean()}
        yield {"corpus": corpus, "group": group, "authors": rows.sum(), **figures, "accuracy": right[rows].mean()}


def added_views(authors, seed):
    with tempfile.TemporaryDirectory() as folder:
        scores = pipelines.train(authors, folder, seed=seed).metrics["languages"]["en"]
    by_view = {view: figures["accuracy"] for view, figures in scores["added_views"].items()}
    return {"seed": seed, "baseline": scores["majority_baseline"], **by_view, "auc": scores["auc"]}


def shuffled(authors, seed):
    labels = np.random.default_rng(seed).permutation([author.label for author in authors])
    return [replace(author, label=str(label)) for author, label in zip(authors, labels, strict=True)]


def main():
    record("names_look_up", [*look_up("parlamint-es", "es"), *look_up("profiles", "en")])
    authors = list(as_corpus(data("corpora", "profiles.jsonl")))
    # The views' constants were chosen on the even rows.
    corpora = {
        "all": lambda seed: authors,
        "odd rows": lambda seed: authors[1::2],
        "shuffled": lambda seed: shuffled(authors, seed),
        "200 shuffled": lambda seed: shuffled(authors[seed::5][:200], seed),
    }
    rows = [{"authors": name, **added_views(draw(seed), seed)} for name, draw in corpora.items() for seed in SEEDS]
    record("names_views", rows)


if __name__ == "__main__":
    main()
