import errno

import pytest

import gp_models
from gp_models import InputError
from gp_models.files import write_atomically
from gp_models.store import profiler_files
from pipelines import run_folder, run_lock
from pipelines.demo.corpus import generate_authors
from pipelines.errors import RunFailed
from pipelines.run_folder import RunFolder
from tests.helpers import fit_profiler


@pytest.fixture(scope="module")
def files():
    return [("metrics.json", "{}"), *profiler_files(fit_profiler(generate_authors("en", 10, 0), min_steps=1))]


def publish(path, fingerprint, files, overwrite=False):
    folder = RunFolder(path, fingerprint)
    with folder.claim(overwrite):
        folder.publish(files)
    return folder


@pytest.mark.parametrize("room", range(1, 8))
def test_a_disk_that_fills_at_any_write_leaves_no_model_that_is_part_old_or_part_written(tmp_path, files, room):
    publish(tmp_path, "old", files)
    written = []

    def until_full(path, content):
        if len(written) == room:
            raise OSError(errno.ENOSPC, "No space left on device")
        written.append(path.name)
        write_atomically(path, content)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(run_folder, "write_atomically", until_full)
        publish(tmp_path, "new", files, overwrite=True)
    if "profiler.json" not in written:
        with pytest.raises(InputError, match="no saved model"):
            gp_models.load(tmp_path)
    assert not RunFolder(tmp_path, "new").is_finished
    assert publish(tmp_path, "new", files).is_finished
    assert gp_models.load(tmp_path).labels == ["female", "male"]


def test_other_work_is_replaced_only_on_request_and_the_users_files_never(tmp_path, files):
    write_atomically(RunFolder(tmp_path, "old").work / "fold.scores.safetensors", "")
    write_atomically(RunFolder(tmp_path, "old").path / "models/notes.txt", "mine")
    with pytest.raises(InputError, match="unfinished run with other data"):
        publish(tmp_path, "new", files)
    publish(tmp_path, "new", files, overwrite=True)
    publish(tmp_path, "newer", files[:1], overwrite=True)
    kept = {file.name for file in tmp_path.rglob("[!.]*") if file.is_file()}
    assert kept == {"notes.txt", "metrics.json", "run.json"}


def test_a_file_of_the_users_with_one_of_our_names_is_not_replaced(tmp_path, files):
    (tmp_path / "predictions.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already holds a predictions\.csv"):
        publish(tmp_path, "new", files)


@pytest.mark.parametrize("prefix", ["", "memory://"])
def test_a_second_command_is_refused_until_the_first_ends(tmp_path, files, monkeypatch, prefix):
    monkeypatch.setattr(run_lock, "HEARTBEAT_SECONDS", 0.1)
    path = f"{prefix}{tmp_path}"
    with RunFolder(path, "same").claim(False), pytest.raises(InputError, match="Another command"):
        publish(path, "same", files, overwrite=True)
    assert publish(path, "same", files).is_finished


def test_an_abandoned_lease_is_taken_over_and_a_lost_one_publishes_nothing(tmp_path, files, monkeypatch):
    monkeypatch.setattr(run_lock, "HEARTBEAT_SECONDS", 0.05)
    folder = RunFolder(f"memory://{tmp_path}", "same")
    (folder.path / ".lock").write_text("a driver that was killed")
    with folder.claim(False):
        (folder.path / ".lock").write_text("another command")
        with pytest.raises(RunFailed, match="taken over"):
            folder.publish(files)
    assert not (folder.path / "metrics.json").exists()


def test_a_jobs_temporary_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="Ray deletes after the job"):
        RunFolder(tmp_path / "runtime_resources/working_dir_files/_ray_pkg_1/runs/first", "any")


def test_a_run_whose_model_was_deleted_is_not_finished(tmp_path, files):
    folder = publish(tmp_path, "same", files)
    (tmp_path / "models/profiler.json").unlink()
    assert not folder.is_finished
    assert publish(tmp_path, "same", files).is_finished
