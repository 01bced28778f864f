"""One `tune` with photos, long enough in each stage to be watched and disturbed."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gp_models.files import as_path
from pipelines.demo.corpus import write_corpus
from tests.helpers import TINY, set_options

AUTHORS, PHOTOS, TRIALS = 48, 96, 5
STAGES = {"photos": "PhotoWorker", "search": "ImplicitFunc", "folds": "RayTrainWorker"}


@dataclass(frozen=True)
class Job:
    corpus: Path
    space: Path

    def arguments(self, output, corpus=None):
        options = ["--space", self.space, "--trials", TRIALS, "--folds", 4, "--detector", "haar"]
        return list(map(str, ["tune", corpus or self.corpus, "-o", output, *options, *set_options(TINY)]))


def write_job_files(folder):
    write_corpus(as_path(folder / "corpus"), authors=AUTHORS // 4, seed=0, labelled=True)
    # Bytes after a JPEG's end change its hash and not its pixels, so each photo is work of its own.
    for photo in (folder / "corpus").rglob("*.jpeg"):
        photo.write_bytes(photo.read_bytes() + photo.name.encode())
    # Every choice gives the same model, so runs agree whichever trials their searches draw.
    (folder / "space.yaml").write_text("max_words: {low: 1000, high: 1000000}")
    return Job(folder / "corpus", folder / "space.yaml")


def checked_predictions(run):
    """Of a run in which every author appears once and the search completed its trials."""
    folder = as_path(run)
    assert len(json.loads((folder / "metrics.json").read_bytes())["search"]["trials"]) == TRIALS
    with (folder / "predictions.csv").open() as file:
        table = pd.read_csv(file, keep_default_na=False)
    assert len(table) == table["author"].nunique() == AUTHORS
    assert table["faces"].any()
    return table
