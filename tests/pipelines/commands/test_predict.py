"""A saved model at work. Nothing here starts Ray."""

import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest

import gp_models
import pipelines
from gp_models import Author, InputError
from gp_models.registry import model_names
from pipelines.demo.corpus import generate_authors, stock_photos
from tests.helpers import fit_profiler, imported_by, run_cli, save_profiler, write_csv

TRAINING = generate_authors("en", 40, 0, lean=4) + generate_authors("ar", 40, 0, lean=4)
NEW = generate_authors("en", 4, 1, lean=4) + generate_authors("ar", 4, 1, lean=4)
COLUMNS = ["author", "lang", "gender", "p_female", "p_male", "gender_text", "gender_photos", "faces", "note"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return save_profiler(fit_profiler(TRAINING), tmp_path_factory.mktemp("run"))


@pytest.mark.parametrize("model", [*model_names(), "ngram+multiview"])
def test_a_saved_and_moved_model_predicts_the_same(model, tmp_path):
    profiler = fit_profiler(TRAINING, model)
    moved = shutil.move(save_profiler(profiler, tmp_path / "first"), tmp_path / "second")
    pd.testing.assert_frame_equal(gp_models.load(moved).predict(NEW), profiler.predict(NEW), check_exact=True)


def test_rows_keep_the_corpus_order_and_an_empty_author_is_undetermined(run):
    authors = [*NEW[::-1], Author("empty", "en", (" ",)), replace(NEW[-1], id="last")]
    table = gp_models.load(run).predict(authors)
    assert list(table) == COLUMNS
    assert table["author"].tolist() == [each.id for each in authors]
    assert table["gender"].tolist() == [each.label or "" for each in authors]
    assert table.iloc[-2][["p_female", "note"]].tolist() == [0.5, "no text and no photos"]


def test_a_model_trained_without_photos_uses_the_vote_and_the_rule(tmp_path):
    for number, content in enumerate([*stock_photos()[0], b"broken"]):
        (tmp_path / f"{number}.jpg").write_bytes(content)
    man = replace(NEW[1], photos=tuple(map(str, sorted(tmp_path.iterdir()))))
    row = fit_profiler(TRAINING[:40], text_band=0.5).predict([man]).iloc[0]
    assert row[["gender_text", "gender_photos", "gender", "faces"]].tolist() == ["male", "female", "female", 2]
    assert row["note"] == "the photos overruled an unsure text score; unusable photos: 1"


@pytest.mark.parametrize(("lang", "reason"), [("lt", "the model lacks (lt"), ("und", "too little text to tell")])
def test_a_language_that_the_model_lacks_is_undetermined(run, tmp_path, lang, reason):
    authors = [NEW[0], replace(NEW[1], lang=lang, posts=("12 ?",)), NEW[-1]]
    result = pipelines.predict(run, authors, tmp_path / "out.parquet", prior={"female": 0.2})
    table = pd.read_parquet(tmp_path / "out.parquet")
    assert table[["lang", "gender"]].to_numpy().tolist() == [["en", "female"], [lang, ""], ["ar", "male"]]
    assert (table["gender_text"][1], table["p_female"][1]) == ("", pytest.approx(0.2))
    assert reason in table["note"][1]
    assert result["undetermined"] == 1
    assert result["problems"] == [f"Authors whose text is undetermined for {table['note'][1]}: 1 (en-0001)"]
    assert pipelines.predict(run, authors, tmp_path / "pan", format="pan")["undetermined"] == 1
    assert (tmp_path / "pan" / lang / "en-0001.xml").is_file()
    model = gp_models.load(run)
    assert model.predict(authors[1:2])["gender"].tolist() == [""]
    assert {name: rows.tolist() for name, rows in model.by_language(authors).items()} == {"en": [0], "ar": [2]}


def test_a_corpus_that_names_no_language_gets_the_answers_of_one_that_does(run, tmp_path):
    untagged = [replace(each, lang="und") for each in NEW]
    for name, authors in ("tagged", NEW), ("untagged", untagged):
        pipelines.predict(run, authors, tmp_path / f"{name}.csv")
    assert (tmp_path / "untagged.csv").read_bytes() == (tmp_path / "tagged.csv").read_bytes()
    pipelines.predict(run, untagged, tmp_path / "pan", format="pan")
    assert all((tmp_path / "pan" / each.lang / f"{each.id}.xml").is_file() for each in NEW)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda models: (models / "en/head-1.safetensors").write_bytes(b"cut"), "damaged"),
        (lambda models: (models / "en/head-1.safetensors").unlink(), "damaged"),
        (lambda models: (models / "profiler.json").write_text("{"), "damaged"),
        (lambda models: (models / "profiler.json").write_text('{"format": 99}'), "Upgrade"),
        (lambda models: (models / "profiler.json").unlink(), "no saved model"),
    ],
)
def test_a_damaged_model_is_refused(run, tmp_path, damage, message):
    damage(shutil.copytree(run, tmp_path / "run") / "models")
    with pytest.raises(InputError, match=message):
        gp_models.load(tmp_path / "run")


def test_every_table_format_holds_the_same_and_a_spreadsheet_runs_no_id(run, tmp_path):
    authors = [replace(each, id=name) for each, name in zip(NEW, ["007", "=1+1", "-42"], strict=False)]
    for ending in ("csv", "jsonl", "parquet"):
        pipelines.predict(run, authors, tmp_path / f"out.{ending}")
    expected = gp_models.load(run).predict(authors)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected)
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == expected.to_dict("records")
    assert pd.read_csv(tmp_path / "out.csv", dtype=str)["author"].tolist() == ["007", "'=1+1", "-42"]


def test_pan_answers_always_guess_and_stay_in_their_folder(run, tmp_path):
    for _ in range(2):
        pipelines.predict(run, [NEW[1], Author('../"x', "en")], tmp_path, format="pan")
    answers = {file.relative_to(tmp_path).as_posix(): file for file in tmp_path.rglob("*") if file.is_file()}
    assert sorted(answers) == ["en/%2E.%2F%22x.xml", "en/en-0001.xml"]
    guesses = dict.fromkeys(("gender_txt", "gender_img", "gender_comb"), "male")
    assert ElementTree.parse(answers["en/en-0001.xml"]).getroot().attrib == {"id": "en-0001", "lang": "en", **guesses}
    assert ElementTree.parse(answers["en/%2E.%2F%22x.xml"]).getroot().get("gender_comb") == "female"


def test_a_corpus_is_never_overwritten(run, tmp_path):
    table = write_csv(tmp_path / "posts.csv", NEW)
    with pytest.raises(InputError, match="the corpus itself"):
        pipelines.predict(run, table, table)
    (tmp_path / "en").mkdir()
    (tmp_path / "en/en-0000.xml").write_text('<author lang="en"><document>a</document></author>')
    with pytest.raises(InputError, match="not a prediction"):
        pipelines.predict(run, tmp_path / "en", tmp_path, format="pan")


def test_evaluate_counts_the_undetermined_as_wrong_and_reports_the_unlabelled(run):
    result = pipelines.evaluate(run, [*NEW[:4], Author("empty", "en", label="male"), replace(NEW[0], label=None)])
    scores = result["languages"]["en"]
    assert scores["accuracy"] == {"text": 0.8, "photos": None, "combined": 0.8}
    assert (scores["authors"], scores["coverage"]["text"], scores["accuracy_answered"]["text"]) == (5, 0.8, 1)
    assert result["problems"][0] == "Authors left out because they have no label: 1 (en-0000)"


def test_predicting_from_text_loads_no_ray_and_help_nothing_heavy(run, tmp_path):
    modules = imported_by("predict", run, write_csv(tmp_path / "posts.csv", NEW), "-o", tmp_path / "out.csv")
    assert modules & {"ray", "torch"} == {"torch"}
    assert not imported_by("train", "--help") & {"ray", "torch", "numpy"}


def test_json_is_all_that_reaches_standard_output(run, tmp_path):
    done = run_cli("evaluate", run, write_csv(tmp_path / "posts.csv", NEW), "--json", "--lang", "ar")
    assert json.loads(done.stdout)["languages"]["ar"]["accuracy"]["combined"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "There is no file or folder"),
        (["posts.csv"], "Pass --folds 2"),
        (["posts.csv", "--set", "dropout"], "KEY=VALUE"),
        (["posts.csv", "--set", "dropout=0.1"], "belongs to multiview, martinc2018: choose one with --model"),
        (["posts.csv", "--model", "multiview", "--folds", "2", "--vectors", "none.vec"], "--vectors takes"),
    ],
)
def test_a_mistake_gives_one_message_and_status_2(tmp_path, arguments, message):
    write_csv(tmp_path / "posts.csv", NEW)
    done = run_cli("train", *arguments, "-o", "run", cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr
    assert not (tmp_path / "run").exists()
