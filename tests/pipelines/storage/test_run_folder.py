import errno
import json
from contextlib import contextmanager, suppress
from itertools import count

import pytest

import gp_models
import pipelines
from gp_models import InputError
from gp_models.saving.model_folder import profiler_files
from gp_models.system.files import as_path, files_under, write_atomically
from pipelines.demo.corpus import generate_authors
from pipelines.errors import RunFailed
from pipelines.storage import run_folder, run_lock, run_swap
from pipelines.storage.run_folder import RunFolder
from tests.full_disk import largest_file


def trained_files(folder, seed):
    run = pipelines.train(generate_authors("en", 12, seed), folder, model="nbm", folds=2)
    return [("metrics.json", "{}"), *profiler_files(gp_models.load(run))]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return trained_files(tmp_path_factory.mktemp("old"), seed=0)


@pytest.fixture(scope="module")
def new_files(tmp_path_factory):
    return trained_files(tmp_path_factory.mktemp("new"), seed=1)


def publish(path, fingerprint, files, overwrite=False):
    folder = RunFolder(path, fingerprint)
    with folder.claim(overwrite):
        folder.publish(files)
    return folder


def answers(path):
    return gp_models.load(path).predict(generate_authors("en", 4, 9))["p_female"].tolist()


def results(path):
    folder = as_path(path)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files_under(folder)}


@contextmanager
def failing(functions, room, failures):
    """After `room` calls of these functions, the next `failures` calls fail as on a full disk."""
    calls = count()

    def guarded(function):
        def call(*arguments):
            if room <= next(calls) < room + failures:
                raise OSError(errno.ENOSPC, "No space left on device")
            function(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in functions:
            patch.setattr(run_swap, name, guarded(getattr(run_swap, name)))
        yield


@pytest.mark.parametrize("prefix", ["", "memory://"])
def test_a_failure_at_any_write_leaves_the_old_run_as_it_was(tmp_path, files, new_files, prefix):
    path = f"{prefix}{tmp_path}"
    publish(path, "old", files)
    before, old_answers = results(path), answers(path)
    for room in count():
        with suppress(OSError), failing(["write_atomically", "_copy", "_put_in_place"], room, failures=1):
            publish(path, "new", new_files, overwrite=True)
            break
        assert results(path) == before
        assert RunFolder(path, "old").is_finished
    assert room > 2 * len(files)
    assert RunFolder(path, "new").is_finished
    assert answers(path) != old_answers


@pytest.mark.parametrize("room", range(5))
def test_a_store_that_goes_away_during_the_exchange_keeps_the_old_run_for_the_next_command(
    tmp_path, files, new_files, room
):
    path = f"memory://{tmp_path}"
    publish(path, "old", files)
    before, old_answers = results(path), answers(path)
    with failing(["_put_in_place"], room, failures=99), pytest.raises(RunFailed, match="earlier run is kept in"):
        publish(path, "new", new_files, overwrite=True)
    assert answers(path) == old_answers
    with RunFolder(path, "old").claim(False):
        assert results(path) == before


def test_a_model_too_large_for_the_disk_leaves_the_old_one_and_no_litter(tmp_path, files, new_files):
    publish(tmp_path, "old", files)
    before = results(tmp_path)
    with largest_file(1000), pytest.raises(OSError, match="Free some space"):
        publish(tmp_path, "new", new_files, overwrite=True)
    assert results(tmp_path) == before
    assert not [file for file in (tmp_path / ".unfinished-run").rglob("*") if file.is_file()]


def test_only_what_a_run_wrote_is_deleted_whatever_its_record_lists(tmp_path, files):
    names = ["thesis.docx", "data/posts.csv", "models/en/notes.txt", "results.csv", "charts/en-1.png", "../README.md"]
    for name in names:
        write_atomically(as_path(tmp_path / "run" / name), "mine")
    listed = [*names, "models/../../README.md", str(tmp_path / "README.md"), "data", 7]
    (tmp_path / "run/run.json").write_text(json.dumps({"fingerprint": "any", "files": listed}))
    publish(tmp_path / "run", "new", files, overwrite=True)
    assert [(tmp_path / "run" / name).read_text() for name in names] == ["mine"] * len(names)


@pytest.mark.parametrize("record", ['{"files": "posts.csv"}', '{"fingerprint": 1, "files": 2}', "[1]", "notes"])
def test_another_programs_run_json_is_the_users_file(tmp_path, files, record):
    (tmp_path / "run.json").write_text(record)
    with pytest.raises(InputError, match="--overwrite"):
        publish(tmp_path, "new", files)
    assert publish(tmp_path, "new", files, overwrite=True).is_finished


@pytest.mark.parametrize("through_link", [False, True])
def test_an_input_that_lies_in_the_run_folder_is_never_replaced(tmp_path, files, through_link):
    publish(tmp_path / "run", "old", [*files, ("predictions.csv", "author,gender")])
    (tmp_path / "labels.csv").symlink_to(tmp_path / "run/predictions.csv")
    labels = tmp_path / ("labels.csv" if through_link else "run/predictions.csv")
    with (
        pytest.raises(InputError, match="input of this command"),
        RunFolder(tmp_path / "run", "new", [labels]).claim(True),
    ):
        pass


def test_a_changed_result_is_the_users_also_when_the_same_run_is_completed(tmp_path, files):
    publish(tmp_path, "same", [*files, ("report.html", "ours")])
    (tmp_path / "report.html").write_text("ours, with my notes")
    (tmp_path / "models/profiler.json").unlink()
    with pytest.raises(InputError, match=r"report\.html is not a result"):
        publish(tmp_path, "same", files)
    publish(tmp_path, "same", files, overwrite=True)
    assert (tmp_path / "report.html").read_text() == "ours, with my notes"


def test_the_same_data_and_settings_replace_a_run_of_other_code(tmp_path, files, monkeypatch):
    publish(tmp_path, "same", files)
    monkeypatch.setattr(run_folder, "code_hash", lambda package: "of the next release")
    assert not RunFolder(tmp_path, "same").is_finished
    with pytest.raises(InputError, match="other data or settings"):
        publish(tmp_path, "other", files)
    assert publish(tmp_path, "same", files).is_finished


def test_other_work_is_replaced_only_on_request_and_the_users_files_never(tmp_path, files):
    write_atomically(RunFolder(tmp_path, "old").work / "fold.scores.safetensors", "")
    write_atomically(RunFolder(tmp_path, "old").path / "models/notes.txt", "mine")
    with pytest.raises(InputError, match="unfinished run with other data"):
        publish(tmp_path, "new", files)
    publish(tmp_path, "new", files, overwrite=True)
    publish(tmp_path, "newer", files[:1], overwrite=True)
    kept = {file.name for file in tmp_path.rglob("[!.]*") if file.is_file()}
    assert kept == {"notes.txt", "metrics.json", "run.json"}


@pytest.mark.parametrize("name", ["predictions.csv", "report.html", "models/en/README.md", "charts/en-1.png"])
def test_a_file_of_the_users_with_one_of_our_names_is_refused_before_the_work(tmp_path, name):
    write_atomically(as_path(tmp_path / name), "mine")
    with pytest.raises(InputError, match=f"{name} is not a result"), RunFolder(tmp_path, "new").claim(False):
        pass
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [tmp_path / name]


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
