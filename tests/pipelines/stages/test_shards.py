"""Training and prediction on a corpus of many shards and batches."""

import json
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import gp_models
import pipelines
from gp_models import InputError
from gp_models.core.ridge import Ridge
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.saving.serialization import dump
from gp_models.shards.workspace import Job
from gp_models.text.linear.members import MemberFit
from gp_models.training import extraction
from pipelines.compute.runtime import Runtime
from pipelines.demo.corpus import generate_authors
from pipelines.stages.folds import share_of
from pipelines.stages.training_sets import training_sets_by_language
from pipelines.storage.job_results import StoredResult
from tests.helpers import fit_profiler, tiny, write_csv

AUTHORS, NEW = generate_authors("en", 120, 0, lean=3), generate_authors("en", 90, 1, lean=3)
NEW = [replace(author, id=f"new-{author.id}", columns={"half": str(row % 2)}) for row, author in enumerate(NEW)]


@pytest.fixture
def sixteen_shards(monkeypatch):
    monkeypatch.setattr(extraction, "SHARD_CHARACTERS", sum(author.characters for author in AUTHORS) // 16 + 1)


def predictions(run):
    return pd.read_csv(run.path / "predictions.csv")


@pytest.fixture(scope="module")
def in_one_shard(tmp_path_factory):
    return pipelines.train(AUTHORS, tmp_path_factory.mktemp("one"), folds=3)


def test_sixteen_shards_give_the_terms_and_nearly_the_answers_of_one(in_one_shard, sixteen_shards, tmp_path):
    run = pipelines.train(AUTHORS, tmp_path, folds=3)
    np.testing.assert_allclose(predictions(run)["p_female"], predictions(in_one_shard)["p_female"], atol=0.02)
    one, sixteen = (gp_models.load(each).languages["en"].text_heads[0]["ngram"].blocks_ for each in (in_one_shard, run))
    assert [dump(block["terms"]) for block in one] == [dump(block["terms"]) for block in sixteen]


@pytest.mark.parametrize("model", ["multiview", "martinc2018"])
def test_a_network_learns_from_shards(sixteen_shards, model):
    planted = [replace(each, posts=[f"{each.label * 2} {post}" for post in each.posts]) for each in AUTHORS + NEW]
    table = fit_profiler(planted[: len(AUTHORS)], model).predict(planted[len(AUTHORS) :])
    assert (table["gender"] == [author.label for author in NEW]).mean() > 0.95


def test_ridge_from_sums_over_batches_is_ridge_on_all_rows():
    rng = np.random.default_rng(0)
    vectors, positives = rng.normal(3, [1, 5, 0.01, 0], (50, 4)).astype(np.float32), rng.random((3, 50)) < 0.4
    batches = [(vectors[rows], positives[:, rows]) for rows in np.array_split(np.arange(50), 4)]
    pairs = zip(
        Ridge.fit_on_batches(batches, [0.3, 30]), Ridge.fit_per_penalty(vectors, positives, [0.3, 30]), strict=True
    )
    for streamed, whole in pairs:
        np.testing.assert_allclose(streamed.scores(vectors), whole.scores(vectors), atol=1e-5)


@pytest.mark.parametrize("model", ["ngram", "multiview"])
def test_a_folds_head_is_blind_to_its_held_out_authors_also_where_rare_terms_are_dropped(monkeypatch, model):
    monkeypatch.setattr(extraction, "_SHARD_AUTHORS", 30)
    monkeypatch.setattr(extraction, "_CHARACTERS_PER_USER", 1)
    monkeypatch.setattr(extraction, "_AUTHORS_PER_USER", 20)
    (data,), (view,) = training_sets_by_language(AUTHORS, 3, 0), Recipe.configure(model, tiny(model)).text_views
    is_held_out = data.split.folds == 0
    others = type(data.authors)(
        replace(author, posts=NEW[row % 7].posts) if is_held_out[row] else author
        for row, author in enumerate(data.authors)
    )
    labels = np.where(is_held_out, "female", data.split.labels)
    changed = replace(data, authors=others, split=replace(data.split, labels=labels))
    heads = [
        each.view_data(view, Pretrained()).fit_all(fits, [0], 0).head(0)
        for each, fits in ((data, [0]), (changed, [0, 1]))
    ]
    assert dump(heads[0].state()) == dump(heads[1].state())


def test_finished_shards_and_fits_are_not_done_again(sixteen_shards, tmp_path):
    def train_counting(place, function, calls_before_failing=None):
        def counted(*arguments):
            if spy.call_count - 1 == calls_before_failing:
                raise KeyboardInterrupt
            return function(*arguments)

        with mock.patch(place, autospec=True, side_effect=counted) as spy:
            return pipelines.train(AUTHORS, tmp_path / "run", folds=3), spy.call_count

    extract = "gp_models.training.extraction._extract", extraction._extract
    fit = "gp_models.text.linear.members.MemberFit.__call__", MemberFit.__call__
    with pytest.raises(KeyboardInterrupt):
        train_counting(*extract, 5)
    shards = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.features.safetensors")}
    with pytest.raises(KeyboardInterrupt):
        train_counting(*fit, 4)
    assert len(shards) == 5
    assert shards == {file: file.stat().st_mtime_ns for file in shards}
    finished = len(list(tmp_path.rglob("folds/*.finished")))
    run, fits = train_counting(*fit)
    assert 4 <= finished == 12 - fits
    pd.testing.assert_frame_equal(predictions(run), predictions(pipelines.train(AUTHORS, tmp_path / "calm", folds=3)))


def test_a_large_run_says_its_time_and_disk_first(monkeypatch, tmp_path):
    monkeypatch.setattr(extraction, "SHARD_CHARACTERS", 50_000)
    reporter = mock.Mock(wraps=pipelines.Reporter())
    pipelines.train(AUTHORS, tmp_path, folds=2, reporter=reporter)
    assert "GB of disk" in reporter.method_calls[0].args[0]


def test_what_is_held_in_memory_is_refused_at_once_past_its_limit(monkeypatch, tmp_path):
    monkeypatch.setattr("psutil.virtual_memory", lambda: mock.Mock(total=1000))
    for command, options in (pipelines.train, {"model": "nbm"}), (pipelines.compare, {}), (pipelines.tune, {}):
        with pytest.raises(InputError, match="holds its authors in memory"):
            command(AUTHORS, tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
    assert pipelines.train(AUTHORS, tmp_path / "run", folds=2).metrics["model"] == "ngram"


def test_each_job_goes_to_one_worker_and_loads_are_even():
    jobs = [Job(dict, cost) for cost in (9, 9, 4, 3, 3, 2, 1, 1)]
    shares = [list(share_of(jobs, worker, 2)) for worker in range(2)]
    assert sorted(map(id, shares[0] + shares[1])) == sorted(map(id, jobs))
    assert [sum(job.cost for job in share) for share in shares] == [16, 16]


def test_a_work_file_cannot_name_code(tmp_path):
    (result := StoredResult(str(tmp_path), "job")).write({"part": {"$dataclass": "gp_models.system.files:os.getcwd"}})
    with pytest.raises(ValueError, match="no data of a model's"):
        result.loader("part")()


def all_results(run, folder):
    pipelines.predict(run, NEW, folder / "out.csv", overwrite=True)
    results = pipelines.evaluate(run, NEW), pipelines.prevalence(run, NEW, by="half"), pipelines.check(NEW)
    table = pd.read_csv(folder / "out.csv", keep_default_na=False).to_dict("list")
    return json.loads(json.dumps([table, *results]), parse_float=lambda number: round(float(number), 6))


def test_batches_in_threads_give_the_results_of_one_batch(in_one_shard, monkeypatch, tmp_path):
    expected = all_results(in_one_shard, tmp_path)
    monkeypatch.setattr("gp_models.core.batches._MOST_AUTHORS", 11)
    assert all_results(in_one_shard, tmp_path) == expected


@pytest.mark.ray
def test_rays_workers_give_the_results_of_this_process(sixteen_shards, monkeypatch, tmp_path):
    monkeypatch.setattr("gp_models.core.batches._MOST_AUTHORS", 5)
    here = pipelines.train(AUTHORS, tmp_path / "here", folds=3)
    expected, table = all_results(here, tmp_path), write_csv(tmp_path / "posts.csv", AUTHORS)
    monkeypatch.setattr("pipelines.corpus.text_files._BLOCK_BYTES", table.stat().st_size // 70)
    read_here = list(pipelines.read_corpus(table))
    with Runtime() as runtime:
        runtime.start()
        with mock.patch("pipelines.corpus.rows.cleaning.CleanRows.detached", None):
            assert list(pipelines.read_corpus(table)) == read_here
        # A session that is there already counts as a cluster, so nothing may run in this process.
        with mock.patch.object(MemberFit, "__call__", None), mock.patch.object(extraction, "Frequencies", None):
            on_ray = pipelines.train(AUTHORS, tmp_path / "ray", folds=3)
        with mock.patch("gp_models.text.features.ngrams.count_known", None):
            assert all_results(on_ray, tmp_path) == expected
    pd.testing.assert_frame_equal(predictions(on_ray), predictions(here))
