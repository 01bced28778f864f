"""Text in many shards, through `ray job submit`, with S3 between the nodes."""

import json
from dataclasses import replace
from unittest import mock

import pandas as pd
import pytest

import pipelines
from gp_models.system.files import as_path
from pipelines.demo.corpus import generate_authors
from tests.cluster.job import PHOTOS
from tests.cluster.nodes import head_and_two_nodes, job_driver, kill_node_of, raylet, submit, titled
from tests.helpers import set_options, tiny, wait_until, write_csv

pytestmark = pytest.mark.cluster

AUTHORS = [author for lang in ("en", "es", "lt") for author in generate_authors(lang, 150, 0, lean=3)]
AUTHORS = [replace(author, id=f"{author.lang}-{author.id}") for author in AUTHORS]
SHARD_CHARACTERS = sum(author.characters for author in AUTHORS) // 40
# The command line, with blocks, shards and batches so small that there are many.
PROGRAM = f"""
import runpy
from gp_models.core import batches
from gp_models.training import extraction
from pipelines.corpus import text_files
extraction.SHARD_CHARACTERS, batches._MOST_AUTHORS = {SHARD_CHARACTERS}, 20
text_files._BLOCK_BYTES = {SHARD_CHARACTERS}
runpy.run_module("pipelines", run_name="__main__")
"""
WORKERS = {"features": "FeaturesWorker", "folds": "RayTrainWorker"}
CORPUS = "s3://study/posts.csv"


@pytest.fixture(scope="module")
def cluster(s3):
    with head_and_two_nodes() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def at_home(s3, tmp_path_factory):
    """The same run in this process alone."""
    folder = tmp_path_factory.mktemp("home")
    s3.put(str(write_csv(folder / "posts.csv", AUTHORS)), CORPUS)
    with mock.patch("gp_models.training.extraction.SHARD_CHARACTERS", SHARD_CHARACTERS):
        pipelines.train(folder / "posts.csv", folder / "run", folds=4)
    pipelines.predict(folder / "run", folder / "posts.csv", folder / "answers.csv")
    return folder


def start(cluster, *arguments):
    return submit(cluster, "-c", PROGRAM, *arguments)


def workers(cluster, stage):
    """By node."""
    return [list(titled(raylet(node).children(recursive=True), WORKERS[stage])) for node in cluster.worker_nodes]


def finished(s3, run, stage):
    files = s3.find(f"study/{run}", detail=True)
    return {
        name: about["LastModified"] for name, about in files.items() if f"/{stage}/" in name and ".finished" in name
    }


def assert_same(address, file):
    with as_path(address).open("rb") as content:
        pd.testing.assert_frame_equal(pd.read_csv(content), pd.read_csv(file))


def test_train_and_predict_use_both_nodes_and_give_a_laptops_results(cluster, at_home):
    job = start(cluster, "train", CORPUS, "-o", "s3://study/run", "--folds", 4)
    for stage in WORKERS:
        wait_until(lambda stage=stage: all(workers(cluster, stage)), 200)
    assert job.wait(300) == 0
    assert_same("s3://study/run/predictions.csv", at_home / "run/predictions.csv")
    assert start(cluster, "predict", "s3://study/run", CORPUS, "-o", "s3://study/answers.csv").wait(200) == 0
    assert_same("s3://study/answers.csv", at_home / "answers.csv")


@pytest.mark.parametrize("victim", ["worker", "node", "driver"])
def test_a_kill_during_extraction_and_the_folds_changes_no_result(cluster, s3, at_home, victim):
    arguments = "train", CORPUS, "-o", f"s3://study/{victim}", "--folds", 4
    job = start(cluster, *arguments)
    for stage in WORKERS:
        done = wait_until(lambda stage=stage: finished(s3, victim, stage), 300)
        worker = wait_until(lambda stage=stage: next(filter(None, workers(cluster, stage)), None), 10)[0]
        if victim == "worker":
            worker.kill()
        elif victim == "node":
            kill_node_of(cluster, worker)
        else:
            job_driver(cluster).kill()
            assert job.wait(60) != 0
            job = start(cluster, *arguments)
        # What was finished is not done again.
        later = wait_until(
            lambda stage=stage, done=done: len(now := finished(s3, victim, stage)) > len(done) and now, 300
        )
        assert done.items() <= later.items()
    assert job.wait(400) == 0
    assert_same(f"s3://study/{victim}/predictions.csv", at_home / "run/predictions.csv")


def test_ensemble_with_photos_that_the_workers_cache(cluster, s3, job):
    s3.put(f"{job.corpus}/", "study/corpus", recursive=True, batch_size=1)
    options = "--model", "ensemble", "--folds", 3, "--detector", "haar", *set_options(tiny("ensemble"))
    assert start(cluster, "train", "s3://study/corpus", "-o", "s3://study/ensemble", *options).wait(400) == 0
    languages = json.loads(s3.cat("study/ensemble/metrics.json"))["languages"]
    assert all(scores["text_views"]["encoder"]["accuracy"] > 0.6 for scores in languages.values())
    assert sum(len(pd.read_parquet(f"s3://{name}")) for name in s3.find("study/cache/photos")) == PHOTOS


def test_compare_gives_a_laptops_results(cluster, s3, at_home):
    (study := at_home / "study.yaml").write_text("- title: Two models\n  model: [nbm, ngram]\n")
    assert start(cluster, "compare", CORPUS, "-o", "s3://study/study", "--study", study, "--folds", 3).wait(300) == 0
    with mock.patch("gp_models.training.extraction.SHARD_CHARACTERS", SHARD_CHARACTERS):
        pipelines.compare(at_home / "posts.csv", at_home / "study", study=study, folds=3)
    assert_same("s3://study/study/results.csv", at_home / "study/results.csv")
