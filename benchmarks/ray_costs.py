"""What Ray adds to a 10-fold run, and what a second worker gains: `python -m benchmarks.ray_costs`."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.common import data, record
from pipelines.demo.corpus import generate_authors

TRAIN = "-m", "pipelines", "train"
# The same ten tiny folds in one process without Ray, imports included.
WITHOUT_RAY = """
import sys, pipelines
from gp_models.recipe import Recipe
from pipelines.dataset import datasets_by_language
(dataset,) = datasets_by_language(pipelines.read_corpus(sys.argv[1]), 10, 0)
recipe = Recipe.configure("multiview", {"min_steps": 1, "epochs": 1})
features = dataset.extract(recipe)
for fold in range(10):
    dataset.split.fit_fold(recipe, 0, features, fold)
"""


def busy_seconds():
    """Of the whole machine, which must be quiet: Ray's processes are killed without being waited for."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def measure(*arguments):
    before, started = busy_seconds(), time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True)
    return busy_seconds() - before, time.perf_counter() - started, done.stderr


def fold_stage(run, model, workers):
    """Seconds from asking Ray Train for its workers to its return, so with its start-up."""
    log = measure(*TRAIN, data("pan18", "en"), "-o", run, "--model", model, "--workers", workers)[2]
    return int(re.findall(r"Folds: 10/10 after (\d+) s", log)[-1])


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = [(each.id, each.label, each.posts[0]) for each in generate_authors("en", 20, 0)]
        pd.DataFrame(rows, columns=["author", "gender", "text"]).to_csv(tiny := folder / "tiny.csv", index=False)
        # Compiles the kernels, if this is their first use.
        measure("-c", WITHOUT_RAY, tiny)
        alone = measure("-c", WITHOUT_RAY, tiny)[0]
        on_ray, clock, _ = measure(*TRAIN, tiny, "-o", folder / "tiny", "--set", "min_steps=1", "--set", "epochs=1")
        costs = {"cpu_seconds_on_ray": on_ray, "cpu_seconds_without": alone, "added": on_ray - alone, "clock": clock}
        record("ray_fixed_cost", [costs])

        scaling = []
        for model in ("martinc2018", "multiview"):
            one, two = (fold_stage(folder / f"{model}-{workers}", model, workers) for workers in (1, 2))
            scaling.append({"model": model, "one_worker": one, "two_workers": two, "ratio": one / two})
            record("ray_scaling", scaling)


if __name__ == "__main__":
    main()
