"""Models through `train` and `tune` on shuffled labels: `python -m benchmarks.shuffled [CASE ...]`.

Scores should average chance, and 95% intervals should hold it. A case is named as in the results, such as
`tune-svm-balanced`, and a part of a name picks all that have it. Predictions are kept in the user's cache folder, so
a second call only scores them again. Delete them there after a change to a model.
"""

import sys
import tempfile
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
import pandas as pd

import pipelines
from benchmarks.common import CORPORA, data, record
from gp_models.core.task import ANSWER, Task
from gp_models.recipe import Recipe
from gp_models.registry import model_names
from gp_models.system.files import cache_folder
from pipelines.corpus.leaks import AuthorHashes
from pipelines.scoring.intervals import Dependence
from pipelines.scoring.metrics import score

KEPT = cache_folder() / "benchmarks" / "shuffled"
AUTHORS, TRIALS, SEED = 120, 2, 0
SMALL_NETWORK = {
    "char_size": 8,
    "word_size": 8,
    "filters": 8,
    "tfidf_units": 16,
    "min_steps": 10,
    "learning_rate": 0.01,
}
SMALL_ENCODER = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "encoder_layers": 1}


@dataclass(frozen=True)
class Case:
    """`corpus` is balanced, skewed (three quarters women) or duplicated (balanced, and each author three times)."""

    command: str
    model: str
    corpus: str = "balanced"
    shuffles: int = 100
    folds: int = 5

    @property
    def name(self):
        return f"{self.command}-{self.model}-{self.corpus}"


QUICK = [name for name in model_names() if Recipe.configure(name).is_quick]
CASES = [
    *(Case("train", name) for name in QUICK),
    *(Case("tune", name, shuffles=50) for name in QUICK),
    *(Case(command, "multiview", shuffles=50, folds=3) for command in ("train", "tune")),
    Case("tune", "ngram+multiview", shuffles=50, folds=3),
    Case("train", "ngram", "skewed"),
    Case("train", "svm", "duplicated", shuffles=50),
]


def shuffled_corpus(case, casino):
    """Each shuffle is a language of its own, so that a case pays once for starting Ray. They share `tune`'s search."""
    people = [casino[row] for row in np.random.default_rng(SEED).permutation(len(casino))[:AUTHORS]]
    women = int(AUTHORS * (0.75 if case.corpus == "skewed" else 0.5))
    for shuffle in range(case.shuffles):
        # Each case has its own shuffles, so that one unlucky set does not show in all.
        rng = np.random.default_rng([SEED, shuffle, *case.name.encode()])
        labels = rng.permutation(["female"] * women + ["male"] * (AUTHORS - women)).tolist()
        for author, label in zip(people, labels, strict=True):
            for account in range(3 if case.corpus == "duplicated" else 1):
                # A later account lacks a post or two, so it is no exact copy.
                posts = author.posts[account:]
                yield replace(author, id=f"{author.id}.{account}", lang=f"s{shuffle}", label=label, posts=posts)


def predictions(case, casino):
    """The scored authors, with each one's main account."""
    file = KEPT / f"{case.name}.csv"
    if not file.exists():
        authors = sorted(shuffled_corpus(case, casino), key=lambda author: (author.lang, author.id))
        settings = {
            key: value
            for key, value in (SMALL_ENCODER | SMALL_NETWORK).items()
            if key in Recipe.configure(case.model).settings
        }
        options = {"model": case.model, "settings": settings, "folds": case.folds, "seed": SEED, "workers": 1}
        options |= {"trials": TRIALS} if case.command == "tune" else {}
        # Drawing the charts would take as long as the training.
        with tempfile.TemporaryDirectory() as folder, patch("pipelines.commands.train.report_page", return_value=""):
            getattr(pipelines, case.command)(authors, folder, **options)
            table = pd.read_csv(f"{folder}/predictions.csv", dtype={"author": str}, keep_default_na=False)
        by_shuffle = np.array(authors).reshape(case.shuffles, -1)
        table["main_account"] = np.concatenate(
            [AuthorHashes.of(accounts, None).main_accounts() for accounts in by_shuffle]
        )
        KEPT.mkdir(parents=True, exist_ok=True)
        (table[~table["searched"]] if "searched" in table else table).to_csv(file, index=False)
    return pd.read_csv(file, keep_default_na=False)


def outcome(table):
    """One shuffle's figures, and whether their intervals hold chance: ours, and those for independent authors."""
    table = table.rename(columns={column: name for name, column in Task().columns.items()})
    ours = score(table, False, Dependence(table["main_account"].to_numpy(), cross_validated=True))
    plain = score(table, False)
    # With skewed labels, chance depends on how often each label is answered.
    chance = (table[ANSWER].value_counts(normalize=True) * table["truth"].value_counts(normalize=True)).sum()
    row = {"scored": len(table), "chance": chance, "accuracy": ours["accuracy"]["combined"]}
    row |= {"balanced_accuracy": ours["balanced_accuracy"], "auc": ours["auc"]}
    for suffix, scores in (("held", ours), ("held_if_independent", plain)):
        for name, level, (low, high) in (
            ("accuracy", chance, scores["interval"]["combined"]),
            ("balanced_accuracy", 0.5, scores["balanced_accuracy_interval"]),
            ("auc", 0.5, scores["auc_interval"]),
        ):
            row[f"{name}_{suffix}"] = low <= level <= high
    return row | {"beats_baseline": ours["beats_baseline"]}


def summary(name, outcomes):
    return {"case": name, "shuffles": len(outcomes), **outcomes.mean(), "standard_error": outcomes["accuracy"].sem()}


def main():
    casino = list(pipelines.read_corpus(data(CORPORA["casino"]), lang="en"))
    cases = [case for case in CASES if any(part in case.name for part in sys.argv[1:] or [""])]
    outcomes = {}
    for case in cases:
        by_shuffle = predictions(case, casino).groupby("lang")
        outcomes[case.name] = pd.DataFrame(outcome(table) for _, table in by_shuffle)
    outcomes["all"] = pd.concat(outcomes.values())
    record("shuffled", [summary(name, table) for name, table in outcomes.items()])


if __name__ == "__main__":
    main()
