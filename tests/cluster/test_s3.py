"""Corpus, photos, cache, checkpoints and results on SeaweedFS, a real S3 server."""

import contextlib
import json
import subprocess

import pandas as pd
import pytest
import s3fs

import gp_models
import pipelines
from gp_models import InputError
from gp_models.system.files import as_path
from pipelines.storage import run_lock
from pipelines.storage.run_folder import RunFolder
from tests.cluster.job import AUTHORS, PHOTOS, checked_predictions
from tests.helpers import run_cli, wait_until

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    user = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test"}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    arguments = f"weed server -ip=127.0.0.1 -dir={folder} -s3 -s3.config={folder}/users.json -volume.max=50"
    server = subprocess.Popen(arguments.split(), stderr=subprocess.DEVNULL)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:8333")
        patch.setenv("AWS_ACCESS_KEY_ID", "test")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        patch.setenv("GP_CACHE", "s3://study/cache")
        store = s3fs.S3FileSystem(use_listings_cache=False)

        def has_bucket():
            with contextlib.suppress(Exception):
                store.mkdirs("study", exist_ok=True)
                store.pipe("study/ready", bytes(1_000_000))
                return True

        wait_until(has_bucket, 90)
        yield store
    server.kill()


def test_a_run_on_s3_predicts_and_is_not_done_twice(s3, job, tmp_path):
    s3.put(f"{job.corpus}/", "study/corpus", recursive=True, batch_size=1)
    arguments = job.arguments("s3://study/run", corpus="s3://study/corpus")
    first = run_cli(*arguments)
    assert first.returncode == 0, first.stderr
    checked_predictions("s3://study/run")
    assert len(s3.find("study/cache")) == PHOTOS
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
