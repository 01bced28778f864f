"""A head and two worker nodes on this machine. Each run is struck once in every stage."""

import os
import subprocess

import pandas as pd
import psutil
import pytest
from pyarrow.parquet import read_table

from tests.cluster.job import PHOTOS, STAGES, checked_predictions
from tests.cluster.nodes import head_and_two_nodes, kill_node_of
from tests.helpers import command, wait_until

pytestmark = pytest.mark.cluster

# The first of these files shows that a stage is under way, and has more to do.
FIRST_RESULTS = {
    "photos": "cache/photos/*/*.parquet",
    "search": "run/.unfinished-run/*/trials/*.json",
    "folds": "run/.unfinished-run/*/*/folds/*.finished",
}


@pytest.fixture(scope="module")
def cluster():
    with head_and_two_nodes() as cluster:
        yield cluster


def start(job, cluster, folder):
    arguments = command(*job.arguments(folder / "run"), "--address", cluster.address)
    return subprocess.Popen(arguments, env=os.environ | {"GP_CACHE": str(folder / "cache")})


def photo_results(folder):
    rows = (row for file in folder.glob(FIRST_RESULTS["photos"]) for row in read_table(file).to_pylist())
    return {row["key"]: row for row in rows}


@pytest.fixture(scope="module")
def undisturbed(job, cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert start(job, cluster, folder).wait(400) == 0
    assert len(photo_results(folder)) == PHOTOS
    return checked_predictions(folder / "run"), photo_results(folder)


def worker_of(stage):
    titles = ((each, " ".join(each.info["cmdline"] or ())) for each in psutil.process_iter(["cmdline"]))
    return next((each for each, title in titles if title.startswith("ray::") and STAGES[stage] in title), None)


@pytest.mark.parametrize("victim", ["worker", "node", "driver"])
def test_a_run_survives_a_kill_in_every_stage(job, cluster, undisturbed, tmp_path, victim):
    driver = start(job, cluster, tmp_path)
    for stage, pattern in FIRST_RESULTS.items():
        done = wait_until(
            lambda pattern=pattern: {file: file.stat().st_mtime_ns for file in tmp_path.glob(pattern)}, 300
        )
        worker = wait_until(lambda stage=stage: worker_of(stage), 10)
        if victim == "worker":
            worker.kill()
        elif victim == "node":
            kill_node_of(cluster, worker)
        else:
            driver.kill()
            driver.wait()
            driver = start(job, cluster, tmp_path)
        # What was finished is not done again.
        wait_until(lambda pattern=pattern, done=done: len(list(tmp_path.glob(pattern))) > len(done) + 1, 300)
        assert done == {file: file.stat().st_mtime_ns for file in done}
    assert driver.wait(400) == 0
    pd.testing.assert_frame_equal(checked_predictions(tmp_path / "run"), undisturbed[0])
    assert photo_results(tmp_path) == undisturbed[1]
