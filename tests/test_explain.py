"""`explain`: the terms of a model, and the reasons for one author's answer. No Ray."""

from dataclasses import replace

import numpy as np
import pytest

import pipelines
from gp_models import Author, InputError
from gp_models.explanation import explain_author, top_terms
from pipelines.demo.corpus import generate_authors
from tests.helpers import fit_profiler, run_cli, write_csv

CUES = {"female": "zebra", "male": "quokka"}


def with_cues(authors):
    return [replace(each, posts=(*each.posts, f"a {CUES[each.label]} came by")) for each in authors]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return pipelines.train(generate_authors("en", 80, 0, lean=1.6), tmp_path_factory.mktemp("run"), folds=3)


@pytest.mark.parametrize("model", ["ngram", "nbm", "svm", "multiview", "martinc2018"])
def test_explain_finds_the_planted_cue_overall_and_in_an_author(model):
    profiler = fit_profiler(with_cues(generate_authors("en", 80, 0, lean=1)), model)
    best = {}
    for each in top_terms(profiler.languages["en"], 1):
        best.setdefault(each["label"], each["term"])
    assert all(term.strip() in f"a {CUES[label]} came" for label, term in best.items())

    explanation = explain_author(profiler, with_cues(generate_authors("en", 2, 1, lean=1))[1], 5)
    assert (explanation["for"], explanation["passages"][0]["text"]) == ("male", "a quokka came by")
    assert explanation["passages"][0]["effect"] > 0
    odds = explanation["answer"]["p_male"] / explanation["answer"]["p_female"]
    assert sum(explanation["views"].values()) == pytest.approx(np.log(odds), abs=1e-3)
    views = {each["view"] for each in explanation["terms"]}
    assert ("windows of chars" in views) == (model in ("multiview", "martinc2018"))


def test_explain_as_a_command_keeps_the_terminal_safe_and_names_mistakes(run, tmp_path):
    corpus = write_csv(tmp_path / "a.csv", [Author("007", "en", ["[bold]rain \x1b[2J river[/bold]"])])
    assert "[bold]rain \\x1b[2J river[/bold]" in run_cli("explain", run.path, corpus, "--author", "007").stdout
    assert "token:1" in run_cli("explain", run.path).stdout
    with pytest.raises(InputError, match="no authors with the id '7'"):
        pipelines.explain(run, corpus, author="7")
