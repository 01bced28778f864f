"""A store that fails now and then, or keeps fewer promises than S3."""

import socket
from unittest import mock

import pytest
import s3fs
from botocore.exceptions import EndpointConnectionError

from gp_models import InputError
from gp_models.system.files import as_path
from pipelines.errors import RunFailed, storage_errors_explained
from pipelines.storage import run_lock
from tests.helpers import wait_until

BLIP = EndpointConnectionError(endpoint_url="http://127.0.0.1")


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setattr(run_lock, "HEARTBEAT_SECONDS", 0.02)
    return as_path(f"memory://{tmp_path.name}")


def test_the_heartbeat_goes_on_after_a_lost_connection(folder):
    with run_lock.locked(folder) as check:
        with mock.patch.object(type(folder.fs), "pipe_file", side_effect=BLIP) as write:
            wait_until(lambda: write.called, 10)
        last_beat = (folder / ".lock").read_text()
        wait_until(lambda: (folder / ".lock").read_text() != last_beat, 10)
        check()


def test_the_empty_lock_of_an_uploaded_run_is_nobodys(folder):
    (folder / ".lock").write_bytes(b"")
    with run_lock.locked(folder) as check:
        check()
    assert not (folder / ".lock").exists()


def test_a_lease_that_cannot_be_given_back_does_not_hide_the_runs_own_error(folder):
    with (
        mock.patch.object(type(folder), "unlink", side_effect=BLIP) as unlink,
        pytest.raises(InputError, match="the run's own"),
        run_lock.locked(folder),
    ):
        raise InputError("the run's own")
    assert unlink.called


def test_the_lock_holds_on_a_store_that_ignores_conditional_writes(folder, monkeypatch):
    write = type(folder.fs).pipe_file
    monkeypatch.setattr(type(folder.fs), "pipe_file", lambda store, path, content, mode: write(store, path, content))
    # Long enough for the holder's thread to get its turn on a busy machine.
    monkeypatch.setattr(run_lock, "_MISSED_BEATS", 500)
    with run_lock.locked(folder), pytest.raises(InputError, match="Another command"), run_lock.locked(folder):
        pass


def test_a_server_that_has_gone_gives_a_message_and_a_bug_stays_a_bug():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        client = {"retries": {"total_max_attempts": 1}, "proxies": {}}
        store = s3fs.S3FileSystem(anon=True, endpoint_url=address, config_kwargs=client)
        store.retries = 1
        with pytest.raises(RunFailed, match=f"S3 storage: .*{address}"), storage_errors_explained():
            store.cat_file("study/posts.csv")
    with pytest.raises(KeyError), storage_errors_explained():
        raise KeyError("a bug")
