"""Corpus, photos, cache, checkpoints and results on SeaweedFS, a real S3 server."""

import pandas as pd
import pytest

import gp_models
import pipelines
from gp_models import InputError
from gp_models.system.files import as_path
from pipelines.storage import run_lock
from pipelines.storage.run_folder import RunFolder
from tests.cluster.job import AUTHORS, PHOTOS, checked_predictions
from tests.helpers import run_cli

pytestmark = pytest.mark.cluster


def test_a_run_on_s3_predicts_and_is_not_done_twice(s3, job, tmp_path):
    s3.put(f"{job.corpus}/", "study/corpus", recursive=True, batch_size=1)
    arguments = job.arguments("s3://study/run", corpus="s3://study/corpus")
    first = run_cli(*arguments)
    assert first.returncode == 0, first.stderr
    checked_predictions("s3://study/run")
    assert sum(len(pd.read_parquet(f"s3://{name}")) for name in s3.find("study/cache/photos")) == PHOTOS
    assert not [name for name in s3.find("study/run") if "/." in name]
    again = run_cli(*arguments)
    assert (again.returncode, again.stdout, "Starting Ray" in again.stderr) == (0, first.stdout, False)

    done = run_cli("predict", "s3://study/run", "s3://study/corpus", "-o", "s3://study/answers.parquet")
    assert done.returncode == 0, done.stderr
    s3.get("study/run", str(tmp_path / "run"), recursive=True)
    at_home = gp_models.load(tmp_path / "run").predict(pipelines.read_corpus(job.corpus))
    assert len(at_home) == AUTHORS
    with s3.open("study/answers.parquet") as file:
        pd.testing.assert_frame_equal(pd.read_parquet(file), at_home, atol=1e-3)


def test_the_lease_holds_on_s3_and_lapses_with_its_holder(s3, monkeypatch):
    monkeypatch.setattr(run_lock, "HEARTBEAT_SECONDS", 0.3)
    folder = RunFolder("s3://study/locked", "any")
    with folder.claim(False), pytest.raises(InputError, match="Another command"), folder.claim(False):
        pass
    as_path("s3://study/locked/.lock").write_text("a driver that was killed")
    with folder.claim(False):
        folder.publish([("metrics.json", "{}")])
    assert folder.is_finished


def test_wrong_credentials_give_one_message(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    done = run_cli("train", "s3://study/corpus", "-o", "s3://study/other")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "credentials" in done.stderr
