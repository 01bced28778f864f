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

# Ten folds, with no refit and no nested fits.
TRAIN = "-m", "pipelines", "train", "--model", "multiview", "--set", "final=average", "--set", "keep_labels=true"
# The same ten tiny folds in one process without Ray, imports included.
WITHOUT_RAY = """
import sys, pipelines
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from pipelines.stages.training_sets import training_sets_by_language
(dataset,) = training_sets_by_language(pipelines.read_corpus(sys.argv[1]), 10, 0)
recipe = Recipe.configure("multiview", {"min_steps": 1, "epochs": 1})
extracted = dataset.view_data(recipe.views[0], Pretrained())
extracted.fit_all(range(10), (), 0)
"""


def busy_seconds():
    """Of the whole machine, which must be quiet: Ray's processes are killed without being waited for."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def measure(*arguments):
    before, started = busy_seconds(), time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return busy_seconds() - before, time.perf_counter() - started, done.stderr


def fold_stage(log):
    """Seconds from asking Ray Train for its workers to its return."""
    return int(re.findall(r"Folds: 10/10 after (\d+) s", log)[-1])


def main():
    with tempfile.TemporaryDirectory() as scratch:
        tiny, empty_folds = Path(scratch, "tiny.csv"), ["--set", "min_steps=1", "--set", "epochs=1"]
        rows = [(each.id, each.label, each.posts[0]) for each in generate_authors("en", 20, 0)]
        pd.DataFrame(rows, columns=["author", "gender", "text"]).to_csv(tiny, index=False)

        def train(corpus, workers, *options):
            return measure(*TRAIN, corpus, "-o", Path(scratch, "run"), "--overwrite", "--workers", workers, *options)

        # The first runs compile the kernels, if this is their first use.
        alone = min(measure("-c", WITHOUT_RAY, tiny)[0] for _ in range(2))
        train(tiny, 1, *empty_folds)
        empty = {workers: train(tiny, workers, *empty_folds) for workers in (1, 2)}
        on_ray, clock, _ = empty[2]
        costs = {"cpu_seconds_on_ray": on_ray, "cpu_seconds_without": alone, "added": on_ray - alone, "clock": clock}
        record("ray_fixed_cost", [costs])

        scaling, start_up = [], {workers: fold_stage(log) for workers, (_, _, log) in empty.items()}
        for model in ("multiview", "martinc2018"):
            one, two = (fold_stage(train(data("pan18", "en"), workers, "--model", model)[2]) for workers in (1, 2))
            times = {"one_worker": one, "two_workers": two, "start_up_one": start_up[1], "start_up_two": start_up[2]}
            ratios = {"ratio": one / two, "ratio_after_start_up": (one - start_up[1]) / (two - start_up[2])}
            scaling.append({"model": model, **times, **ratios})
            record("ray_scaling", scaling)


if __name__ == "__main__":
    main()
