"""Labels that are no genders."""

import pandas as pd
import pytest

import gp_models
import pipelines
from gp_models import InputError
from pipelines.demo.corpus import generate_authors

BANDS = {"female": "18-24", "male": "25-34"}


def write_table(path, column, recoded, seed=0):
    """Beside the named column there is one of genders, which cuts across it."""
    authors = generate_authors("en", 60, seed, lean=4)
    rows = [
        {"author": f"{seed}-{author.id}", "gender": "FM"[row // 2 % 2], column: recoded[author.label], "text": post}
        for row, author in enumerate(authors)
        for post in author.posts
    ]
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("task")
    corpus = pipelines.read_corpus(write_table(folder / "ages.csv", "age_band", BANDS), label_column="age_band")
    return pipelines.train(corpus, folder / "run", folds=3)


def test_the_columns_of_answers_are_named_after_the_task(run, tmp_path):
    columns = ["author", "lang", "age_band", "p_18-24", "p_25-34", "age_band_text", "age_band_photos", "faces", "note"]
    new = pipelines.read_corpus(write_table(tmp_path / "new.csv", "age_band", BANDS, 1), label_column="age_band")
    # Twice, since a command must know its own earlier output, also without the checksum.
    for name in "first", "moved":
        pipelines.predict(run, new, tmp_path / name / "out.csv")
        scores = pipelines.evaluate(run, new, tmp_path / name)
        (tmp_path / name).rename(tmp_path / ("moved" if name == "first" else "last"))
    for file in run.path / "predictions.csv", tmp_path / "last/out.csv", tmp_path / "last/predictions.csv":
        assert list(pd.read_csv(file))[:9] == columns
    assert list(gp_models.load(run).predict(new)) == columns
    assert (run.metrics["task"], scores["task"]) == ("age_band", "age_band")
    assert scores["languages"]["und"]["accuracy"]["combined"] > 0.9


def test_scoring_against_the_genders_is_refused(run, tmp_path):
    with pytest.raises(InputError, match=r"predicts age_band .* --label-column"):
        pipelines.evaluate(run, write_table(tmp_path / "new.csv", "age_band", BANDS, 1))


def test_a_sample_is_coded_under_the_tasks_name_and_predictions_are_no_sample(run, tmp_path):
    corpus = write_table(tmp_path / "new.csv", "age_band", BANDS, 1)
    pipelines.sample(corpus, 30, file := tmp_path / "sample.csv", task="age_band")
    truth = pd.read_csv(corpus).groupby("author")["age_band"].first()
    sheet = pd.read_csv(file)
    assert list(sheet)[:2] == ["author", "age_band"]
    sheet.assign(age_band=sheet["author"].map(truth)).to_csv(file, index=False)
    share = pipelines.prevalence(run, corpus, labels=file)["overall"]["shares"]["18-24"]
    assert share["low"] < 0.5 < share["high"]
    with pytest.raises(InputError, match="may hold your labels"):
        pipelines.sample(corpus, 30, file, task="age_band")

    # As a file of labels, it replaces the corpus's genders and is not mixed with them.
    labelled = pipelines.read_corpus(corpus, labels=file, label_column="age_band")
    assert ({author.label for author in labelled}, labelled.task.name) == ({*BANDS.values(), None}, "age_band")
    pipelines.predict(run, corpus, tmp_path / "out.csv")
    with pytest.raises(InputError, match="is a table of predictions"):
        pipelines.prevalence(run, corpus, labels=tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("column", "labels", "task", "classes"),
    [
        ("Q3", ["Woman", "Man"], "gender", {"female", "male"}),
        ("Q3", ["F", "M"], "gender", {"female", "male"}),
        ("respondent_sex", ["1", "2"], "gender", {"1", "2"}),
        ("size", ["M", "L"], "size", {"m", "l"}),
        ("note", ["good", "bad"], "label_note", {"good", "bad"}),
    ],
)
def test_genders_are_known_under_any_header(tmp_path, column, labels, task, classes):
    table = write_table(tmp_path / "posts.csv", column, dict(zip(BANDS, labels, strict=True)))
    corpus = pipelines.read_corpus(table, label_column=column)
    assert (corpus.task.name, {author.label for author in corpus.labelled()}) == (task, classes)


def test_letters_that_may_be_genders_are_still_asked_about(tmp_path):
    corpus = pipelines.read_corpus(
        write_table(tmp_path / "a.csv", "lytis", {"female": "M", "male": "V"}), label_column="lytis"
    )
    with pytest.raises(InputError, match="--label-map"):
        list(corpus.labelled())
