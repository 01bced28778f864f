"""What the commands print."""

import re
from dataclasses import replace

import pytest

import pipelines
from pipelines.cli import summaries
from pipelines.demo.corpus import generate_authors

AUTHORS = generate_authors("en", 60, 0, lean=3)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return pipelines.train(AUTHORS, tmp_path_factory.mktemp("run"), folds=3)


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")

    def printed(show, result):
        capsys.readouterr()
        show(result)
        return " ".join(capsys.readouterr().out.split())

    return printed


def test_explain_names_features_in_plain_words(run, printed):
    for result in pipelines.explain(run), pipelines.explain(run, AUTHORS, author="en-0001"):
        text = printed(summaries.show_explanation, result)
        assert "word pairs" in text
        assert "Log-odds measure" in text
        assert not re.search(r"(token|char|lower):\d|View", text)


def test_the_ranking_keeps_the_spelling_beside_the_plain_name(tmp_path, printed):
    (study := tmp_path / "study.yaml").write_text("model: nbm\nfeatures: ['token:2+char:1-3']")
    text = printed(summaries.show_comparison, pipelines.compare(AUTHORS, tmp_path / "c", study=study, folds=2).metrics)
    assert "word pairs + runs of 1 to 3 characters (token:2+char:1-3)" in text
    assert "of 1 model " in text


def test_without_photos_none_are_mentioned(run, printed):
    for show, result in (
        (summaries.show_scores, run.metrics),
        (summaries.show_scores, pipelines.evaluate(run, AUTHORS)),
        (summaries.show_check, pipelines.check(AUTHORS)),
    ):
        assert not re.search("photo|combined", printed(show, result), re.IGNORECASE)


def test_without_photos_the_accuracy_is_still_that_of_the_final_answers(run, printed):
    faint = generate_authors("en", 40, 1, lean=1.2)
    result = pipelines.evaluate(run, faint, min_confidence=0.95)
    accuracy = result["languages"]["en"]["accuracy"]
    assert accuracy["combined"] < accuracy["text"]
    assert f"en 40 0.500 {accuracy['combined']:.3f} " in printed(summaries.show_scores, result)


def test_differences_are_in_percentage_points(run, printed):
    authors = [
        replace(author, id=f"new-{row}", columns={"debate": "ab"[row % 4 == 0]})
        for row, author in enumerate(generate_authors("en", 200, 1, lean=3))
    ]
    result = pipelines.prevalence(run, authors, by="debate")
    text = printed(summaries.show_prevalence, result)
    differences = text[text.index("in percentage points") : text.index("A 95% interval")]
    assert f"a − b {100 * result['differences'][0]['shares']['female']['estimate']:+.1f} (" in differences
    assert "%" not in differences


def test_one_of_anything_is_singular(tmp_path, printed):
    author = replace(AUTHORS[0], posts=("rain",))
    assert "1 author (0 without a label), with 1 post." in printed(summaries.show_check, pipelines.check([author]))
    assert "1 of 1 author to" in printed(summaries.show_sample, pipelines.sample([author], 1, tmp_path / "a.csv"))
