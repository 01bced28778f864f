"""One `tune` with photos, long enough in each stage to be watched and disturbed."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from gp_models.system.files import as_path
from pipelines.demo.corpus import write_corpus
from tests.helpers import TINY, set_options

AUTHORS, PHOTOS, TRIALS = 48, 96, 5
STAGES = {"photos": "PhotosWorker", "search": "ImplicitFunc", "folds": "RayTrainWorker"}
# At the first rate a network learns the planted word, and at the second nothing. Neither is the default.
GOOD_RATE, BAD_RATE = 0.01, 0.000000001
SETTINGS = {name: value for name, value in TINY.items() if name != "learning_rate"}


@dataclass(frozen=True)
class Job:
    corpus: Path
    space: Path

    def arguments(self, output, corpus=None):
        options = ["--space", self.space, "--trials", TRIALS, "--folds", 4, "--detector", "haar"]
        return list(map(str, ["tune", corpus or self.corpus, "-o", output, *options, *set_options(SETTINGS)]))


def write_job_files(folder):
    write_corpus(as_path(folder / "corpus"), authors=AUTHORS // 4, seed=0, labelled=True)
    # Bytes after a JPEG's end change its hash and not its pixels, so each photo is work of its own.
    for photo in (folder / "corpus").rglob("*.jpeg"):
        photo.write_bytes(photo.read_bytes() + photo.name.encode())
    for text in (folder / "corpus").rglob("*.xml"):
        word = b"zebra " if int(text.stem[-4:]) % 2 else b"quokka "
        text.write_bytes(text.read_bytes().replace(b"<document>", b"<document>" + 4 * word))
    # A disturbed search draws other trials. `max_words` makes each one work of its own without changing its model,
    # so runs agree if, and only if, each chooses the good rate.
    space = {"learning_rate": [GOOD_RATE, BAD_RATE], "max_words": {"low": 1000, "high": 1000000}}
    (folder / "space.yaml").write_text(yaml.safe_dump(space))
    return Job(folder / "corpus", folder / "space.yaml")


def checked_predictions(run):
    """Of a run in which every author appears once and the search scored each trial's own model and kept the best."""
    folder = as_path(run)
    search = json.loads((folder / "metrics.json").read_bytes())["search"]
    assert len(search["trials"]) == TRIALS
    outcomes = {(trial["settings"]["learning_rate"], trial["score"] > 0.95) for trial in search["trials"]}
    assert outcomes == {(GOOD_RATE, True), (BAD_RATE, False)}, search["trials"]
    assert search["best"]["learning_rate"] == GOOD_RATE
    with (folder / "predictions.csv").open() as file:
        table = pd.read_csv(file, keep_default_na=False)
    assert len(table) == table["author"].nunique() == AUTHORS
    assert table["faces"].any()
    assert (table["gender_text"] == table["truth"]).all()
    return table
