"""No command replaces the user's work or its own input. `saved_outputs` is what release 0.1.0 wrote from posts.csv."""

import json
import os
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import gp_models
import pipelines
from gp_models import Author, InputError
from gp_models.system.files import as_path
from pipelines import cli
from pipelines.commands import evaluate as evaluation
from pipelines.commands import predict as prediction
from pipelines.demo import run_demo, tables
from pipelines.demo.corpus import generate_authors, write_corpus
from pipelines.report.study_files import share_files
from pipelines.storage.destination import TableDestination
from pipelines.storage.earlier_outputs import PREDICTION_TABLE
from tests.full_disk import largest_file
from tests.helpers import ROOT

ENDINGS = ("csv", "xlsx", "jsonl", "parquet")
COMMANDS = {
    "predict": lambda output, **options: pipelines.predict("train", "posts.csv", output, **options),
    "sample": lambda output, **options: pipelines.sample("posts.csv", 3, output, **options),
    "faces": lambda output, **options: pipelines.faces("photos", output, detector="haar", **options),
    "pan": lambda output, **options: pipelines.predict("train", "posts.csv", output, format="pan", **options),
    "evaluate": lambda output, **options: pipelines.evaluate("train", "posts.csv", output, **options),
    "prevalence": lambda output: pipelines.prevalence("train", "posts.csv", output, by="debate"),
    "train": lambda output, **options: pipelines.train("posts.csv", output, model="nbm", folds=2, **options),
    "compare": lambda output, **options: pipelines.compare("posts.csv", output, study="study.yaml", folds=2, **options),
}
TABLES = [f"{command}/out.{ending}" for command in ("predict", "sample", "faces") for ending in ENDINGS]


@pytest.fixture(autouse=True)
def in_saved_outputs(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/saved_outputs", tmp_path / "work"))
    Path("photos").mkdir()
    Path("photos/empty.jpg").touch()


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def assert_refused(call, message="pass --overwrite"):
    before = contents()
    with pytest.raises(InputError, match=message):
        call()
    assert contents() == before


def change_table(file, change):
    ending = file.rpartition(".")[2]
    if ending == "jsonl":
        change(pd.read_json(file, lines=True)).to_json(file, orient="records", lines=True)
    else:
        format = "excel" if ending == "xlsx" else ending
        getattr(change(getattr(pd, f"read_{format}")(file)), f"to_{format}")(file, index=False)


@pytest.mark.parametrize("output", [*TABLES, "pan", "evaluate", "prevalence"])
def test_the_same_command_replaces_its_output_of_the_first_release_and_of_this_one_even_moved(output, monkeypatch):
    command = COMMANDS[output.split("/")[0]]
    before = contents()
    command(output)
    assert contents() != before or output.endswith((".jsonl", ".parquet"))
    monkeypatch.chdir(shutil.move(Path.cwd(), Path.cwd().with_name("moved")))
    command(output)


@pytest.mark.parametrize("output", ["train", "compare"])
def test_a_run_of_the_first_release_is_replaced_only_on_request_and_one_of_this_release_is_known_even_moved(
    output, monkeypatch
):
    assert_refused(lambda: COMMANDS[output](output))
    COMMANDS[output](output, overwrite=True)
    monkeypatch.chdir(shutil.move(Path.cwd(), Path.cwd().with_name("moved")))
    before = contents()
    COMMANDS[output](output)
    assert contents() == before


@pytest.mark.parametrize("output", TABLES)
def test_a_table_with_a_new_column_is_the_users(output):
    command = COMMANDS[output.split("/")[0]]
    change_table(output, lambda table: table.assign(checked="yes"))
    assert_refused(lambda: command(output))
    command(output, overwrite=True)
    command(output)


@pytest.mark.parametrize("output", TABLES[:8])
def test_a_label_that_was_filled_in_or_corrected_is_the_users(output):
    change_table(output, lambda table: table.assign(gender="female"))
    assert_refused(lambda: COMMANDS[output.split("/")[0]](output))


def test_a_new_sheet_or_a_note_beside_the_table_is_the_users():
    workbook = openpyxl.load_workbook("predict/out.xlsx")
    workbook.create_sheet("notes")
    workbook.save("predict/out.xlsx")
    assert_refused(lambda: COMMANDS["predict"]("predict/out.xlsx"))
    workbook = openpyxl.load_workbook("sample/out.xlsx")
    workbook.active["H3"] = "ask about this one"
    workbook.save("sample/out.xlsx")
    assert_refused(lambda: COMMANDS["sample"]("sample/out.xlsx"))


@pytest.mark.parametrize(
    ("command", "output", "file", "old", "new"),
    [
        ("predict", "new.csv", "new.csv", b",0,\n", b",0,a bot?\n"),
        ("pan", "new", "new/en/en-0000.xml", b'gender_comb="female"', b'gender_comb="male"'),
        ("evaluate", "new", "new/report.html", b"</body>", b"<p>My remark</p></body>"),
        ("prevalence", "new", "new/prevalence.methods.txt", b"authors", b"users"),
    ],
)
def test_any_edit_of_an_output_that_was_written_here_is_the_users(command, output, file, old, new):
    COMMANDS[command](output)
    COMMANDS[command](output)
    Path(file).write_bytes(Path(file).read_bytes().replace(old, new, 1))
    assert_refused(lambda: COMMANDS[command](output))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("predict", "sample/out.xlsx"),
        ("predict", "evaluate/predictions.csv"),
        ("sample", "predict/out.csv"),
        ("faces", "predict/out.parquet"),
        ("prevalence", "predict/out.csv"),
        ("train", "evaluate"),
        ("compare", "train"),
    ],
)
def test_another_commands_output_is_not_its_own(command, output):
    assert_refused(lambda: COMMANDS[command](output))


def test_an_unlabelled_corpus_with_a_samples_columns_is_no_sample():
    Path("other.csv").write_text("author,gender,lang,text\nann,,en,hello\n")
    assert_refused(lambda: COMMANDS["sample"]("other.csv"))


@pytest.mark.parametrize(
    ("command", "file"),
    [
        *(("evaluate", name) for name in ("report.html", "metrics.json", "predictions.csv")),
        *(("prevalence", f"prevalence.{ending}") for ending in ("png", "svg", "methods.txt", "differences.csv")),
        ("pan", "en/en-0023.xml"),
        ("pan", "en/notes.txt"),
    ],
)
def test_one_file_of_the_users_stops_a_whole_set_before_the_work(command, file, monkeypatch):
    Path("mine/en").mkdir(parents=True)
    Path("mine", file).write_text("mine")
    for module in evaluation, prediction:
        monkeypatch.setattr(module, "Prediction", lambda *_: pytest.fail("the work began"))
    assert_refused(lambda: COMMANDS[command]("mine"))


def test_a_file_that_is_saved_during_the_work_is_the_users():
    def batches():
        Path("new.csv").write_text("mine")
        yield pd.DataFrame({"author": ["a"]})

    with pytest.raises(InputError, match="pass --overwrite"):
        TableDestination(PREDICTION_TABLE, "new.csv", [], overwrite=False).write_batches(batches())
    assert Path("new.csv").read_text() == "mine"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_no_input_is_replaced_even_on_request_or_through_a_link(link):
    write_corpus(as_path("corpus"), authors=2, seed=0, labelled=True)
    Path("labels.csv").write_text("author,gender\nen-0000,female\n")
    Path("photos/en-0000").mkdir()
    Path("photos/en-0000/a.jpg").touch()
    table = pipelines.read_corpus("posts.csv", labels="labels.csv", photos="photos")
    inputs = [
        *((table, name) for name in ("posts.csv", "labels.csv", "photos/en-0000/a.jpg", "train/models/profiler.json")),
        ("corpus", "corpus/en/en.txt"),
    ]
    for number, (corpus, name) in enumerate(inputs):
        link(Path(name).absolute(), output := f"link-{number}.csv")
        with pytest.raises(InputError, match="--overwrite does not replace"):
            pipelines.predict("train", corpus, output, overwrite=True)
    never = "--overwrite does not replace"
    assert_refused(lambda: share_files("labels.csv", table, overwrite=True), never)
    assert_refused(lambda: pipelines.sample("link-0.csv", 3, "posts.csv", overwrite=True), never)
    assert_refused(lambda: COMMANDS["faces"]("link-2.csv", overwrite=True), never)
    assert_refused(lambda: COMMANDS["evaluate"]("train", overwrite=True), "part of a saved run")
    texts = pipelines.read_corpus(shutil.copytree("corpus/en/text", "texts/en"))
    assert_refused(lambda: pipelines.predict("train", texts, "texts", format="pan", overwrite=True), never)


def test_no_run_replaces_its_corpus_labels_space_or_study():
    def refused(command, *arguments, **options):
        assert_refused(lambda: command(*arguments, "mine", folds=2, overwrite=True, **options), "does not replace")

    Path("mine").mkdir()
    os.link("posts.csv", "mine/predictions.csv")
    refused(pipelines.train, "posts.csv", model="nbm")
    refused(pipelines.compare, pipelines.read_corpus(shutil.copy("posts.csv", "copy.csv"), labels="posts.csv"))
    os.link("study.yaml", "mine/metrics.json")
    refused(pipelines.compare, "copy.csv", study="study.yaml")
    Path("mine/report.html").write_text("min_authors: [1, 2]")
    refused(pipelines.tune, "copy.csv", model="nbm", space="mine/report.html")


def test_an_output_may_lie_in_a_folder_that_is_read_and_beside_the_model():
    for _ in range(2):
        assert COMMANDS["faces"]("photos/faces.csv")["photos"] == 1
    Path("train/new.csv").write_text("mine")
    assert COMMANDS["predict"]("train/new.csv", overwrite=True)["authors"] == 24


def test_pan_answers_of_a_corpus_without_languages_are_checked_under_the_models():
    Path("pan/en/ann.xml").write_text("mine")
    assert_refused(lambda: pipelines.predict("train", [Author("ann", "und", ["rain"])], "pan", format="pan"))


def test_a_full_disk_replaces_no_file_of_a_set():
    # The libraries fill their caches first.
    COMMANDS["evaluate"]("first")
    before = contents()
    with largest_file(20_000), pytest.raises(OSError, match=r"report\.html.*Free some space"):
        COMMANDS["evaluate"]("evaluate")
    assert contents() == before


def test_a_cache_that_cannot_be_written_stops_no_command(monkeypatch):
    monkeypatch.setenv("GP_CACHE", "posts.csv")
    for _ in range(2):
        assert COMMANDS["predict"]("new.csv")["authors"] == 24


@pytest.mark.parametrize(
    ("arguments", "file"),
    [
        ("predict train posts.csv -o mine.csv", "mine.csv"),
        ("predict train posts.csv --format pan -o pan", "pan/en/en-0000.xml"),
        ("evaluate train posts.csv -o evaluate", "evaluate/report.html"),
        ("sample posts.csv -n 3 -o mine.csv", "mine.csv"),
        ("faces photos --detector haar -o mine.csv", "mine.csv"),
        ("train posts.csv --model nbm --folds 2 -o train", "train/report.html"),
    ],
)
def test_the_command_line_replaces_on_request(arguments, file):
    Path(file).write_text("mine")
    assert_refused(lambda: CliRunner().invoke(cli.app, arguments, catch_exceptions=False))
    assert CliRunner().invoke(cli.app, f"{arguments} --overwrite").exit_code == 0
    assert Path(file).read_text() != "mine"


def test_overwriting_a_run_of_the_first_release_leaves_only_the_new_runs_files():
    COMMANDS["train"]("compare", overwrite=True)
    names = {file.relative_to("compare").as_posix() for file in Path("compare").rglob("[!.]*") if file.is_file()}
    assert names == {"run.json", *json.loads(Path("compare/run.json").read_text())["files"]}
    assert gp_models.load("compare").labels == ["female", "male"]


@pytest.mark.parametrize("file", ["report.html", "new-authors.csv", "demo-corpus-0/train/en/en.txt"])
def test_the_demo_writes_nothing_beside_a_file_that_it_would_replace(file):
    Path("demo", file).parent.mkdir(parents=True)
    Path("demo", file).write_text("mine")
    assert_refused(lambda: run_demo("demo"))
    assert_refused(lambda: run_demo("train"))


def test_the_practice_tables_replace_only_themselves():
    for name, table in tables.practice_tables().items():
        table.to_csv(name, index=False)
    tables.write_practice_tables()
    Path("labelled.csv").unlink()
    Path("debate.csv").write_text("mine")
    assert_refused(tables.write_practice_tables, "empty folder, or pass --overwrite")
    assert CliRunner().invoke(tables.app, "--overwrite").exit_code == 0
    assert len(pipelines.read_corpus("debate.csv")) == 400


def test_a_sample_has_the_first_releases_authors_and_their_order():
    pipelines.sample("posts.csv", 3, "new.xlsx")
    expected = pd.read_excel("sample/out.xlsx").assign(draw_order=[1, 2, 3])
    pd.testing.assert_frame_equal(pd.read_excel("new.xlsx").drop(columns="draw_design"), expected)


def test_a_sample_of_one_id_in_two_languages_is_refused():
    authors = [*generate_authors("en", 3, 0), Author("en-0001", "es", ["hola"])]
    assert_refused(lambda: pipelines.sample(authors, 1, "new.csv"), "en-0001 .* --lang")
