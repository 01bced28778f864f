"""`tune` with a plain loop in place of Ray Tune, and its folds in this process. test_train.py runs it on Ray."""

import math
import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import gp_models
import pipelines
from gp_models import InputError
from gp_models.pretrained.outputs import Pretrained
from gp_models.pretrained.photos import Face, PhotoResult
from gp_models.recipe import Recipe
from gp_models.system.files import as_path
from gp_models.text.network.view import MULTIVIEW
from gp_models.training.training_set import ViewData
from pipelines.cli import summaries
from pipelines.compute.runtime import Runtime
from pipelines.demo.corpus import generate_authors
from pipelines.stages.search import Search, search_part
from pipelines.stages.search_space import SearchSpace
from pipelines.stages.training_sets import training_sets_by_language
from pipelines.stages.trials import SEARCH_FOLDS, Trial
from tests.helpers import TINY, tiny

AUTHORS = generate_authors("en", 120, 0, lean=1.5)
# So few steps that a higher rate than the usual one does better.
SETTINGS = {name: value for name, value in TINY.items() if name != "learning_rate"} | {"epochs": 1, "min_steps": 10}
RATES = [{"learning_rate": 1e-9}, {"learning_rate": 0.03}]


@contextmanager
def trying(choices):
    """Gives how often each view's fits were planned, by the view's name and the number of authors."""

    def run_in_turn(score, space, done, *_):
        done += [Trial(choice, list(score(choice))[-1], SEARCH_FOLDS) for choice in choices]

    def plan(data, *arguments):
        planned[data.view.name.rstrip("0123456789"), len(data.split.labels)] += 1
        return real_plan(data, *arguments)

    planned, real_plan = Counter(), ViewData.plan
    with (
        mock.patch("pipelines.stages.search.run_on_tune", run_in_turn),
        mock.patch("gp_models.text.network.view.MULTIVIEW", replace(MULTIVIEW, quick=True)),
        mock.patch("pipelines.compute.jobs._RAY_START_SECONDS", math.inf),
        mock.patch.multiple(Runtime, start=mock.DEFAULT, pool=mock.DEFAULT),
        mock.patch.object(ViewData, "plan", plan),
    ):
        yield planned


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    (space := folder / "space.yaml").write_text("learning_rate: [1.0e-9, 0.03]")
    with trying(RATES) as planned:
        tuned = pipelines.tune(AUTHORS, folder / "tune", space=space, folds=2, settings=SETTINGS)
    with trying([]):
        usual = pipelines.train(AUTHORS, folder / "usual", model="ngram+multiview", folds=2, settings=SETTINGS)
    return tuned, usual, pipelines.train(AUTHORS, folder / "train", folds=2), planned


def right_among_unsearched(run, tuned):
    table, is_searched = (
        pd.read_csv(run.path / "predictions.csv"),
        pd.read_csv(tuned.path / "predictions.csv")["searched"],
    )
    return (table["gender"] == table["truth"])[~is_searched]


def test_the_ngrams_are_fitted_once_and_the_network_for_each_trial_and_for_the_comparison(runs):
    assert runs[-1] == {("multiview", 60): len(RATES) * SEARCH_FOLDS, ("multiview", 120): 2, ("ngram", 120): 1}


def test_the_views_are_added_in_turn_to_what_train_gives(runs):
    tuned, _, plain, _ = runs
    scores = tuned.metrics["languages"]["en"]
    added = scores["added_text_views"]
    assert list(added) == ["ngram", "head_start", "multiview"]
    assert {figures["authors"] for figures in added.values()} == {60}
    assert added["head_start"]["accuracy"] == right_among_unsearched(plain, tuned).mean()
    assert added["multiview"]["accuracy"] == scores["accuracy"]["text"]
    assert added["multiview"]["gain"] == pytest.approx(scores["accuracy"]["text"] - added["head_start"]["accuracy"])


def test_the_gain_of_the_search_is_over_the_usual_settings_on_the_unsearched_authors(runs, capsys):
    tuned, usual, _, _ = runs
    search, scores = tuned.metrics["search"], tuned.metrics["languages"]["en"]
    assert (search["best"], search["kept_usual"], search["scored_model"]) == (RATES[1], False, "multiview")
    network, whole = search["added"]["en"]["multiview"], search["added"]["en"]["combined"]
    assert (network["authors"], whole["chosen"]) == (60, scores["accuracy"]["combined"])
    assert network["chosen"] == scores["text_views"]["multiview"]["accuracy"]
    assert network["gain_interval"][0] < network["gain"] == pytest.approx(network["chosen"] - network["usual"])
    assert network["gain"] > 0
    assert whole["usual"] == right_among_unsearched(usual, tuned).mean() < 1
    summaries.show_scores(tuned.metrics)
    for text in capsys.readouterr().out, (tuned.path / "report.html").read_text():
        assert all(words in text for words in ("What the search added", "the network alone", "and the network"))


def test_the_report_and_a_methods_paragraph_give_the_accuracy_of_the_unsearched_authors(runs):
    tuned = runs[0]
    report = (tuned.path / "report.html").read_text()
    assert "60 of 120" in report
    assert re.findall(">(chosen|all folds|stopped early)<", report) == ["chosen", "all folds"]
    accuracy = right_among_unsearched(tuned, tuned).mean()
    assert f"accuracy from text was {accuracy:.0%}," in pipelines.prevalence(tuned, AUTHORS)["methods"]
    assert "accuracy" not in pipelines.prevalence(tuned.path / "models", AUTHORS)["methods"]


def test_the_search_takes_half_of_each_labels_authors_without_text_too():
    authors = [replace(each, posts=()) if number < 40 else each for number, each in enumerate(AUTHORS)]
    searched = search_part(training_sets_by_language(authors, 3, 0)[0], 0).authors
    halves, wholes = (Counter((each.label, each.has_text) for each in some) for some in (searched, authors))
    assert halves == {kind: count // 2 for kind, count in wholes.items()}


def test_the_saved_model_has_the_networks_best_fold_and_the_ngrams_of_all_authors(runs):
    tuned, _, plain, _ = runs
    model, table = gp_models.load(tuned).languages["en"], pd.read_csv(tuned.path / "predictions.csv")
    (heads,), features = model.text_heads, model.extract(AUTHORS, Pretrained())
    refit = gp_models.load(plain).languages["en"].text_heads[0]["ngram"]
    np.testing.assert_array_equal(heads["ngram"].scores(features["ngram"]), refit.scores(features["ngram"]))

    answers, accuracies = [], []
    for fold in range(2):
        training = [AUTHORS[row] for row in np.flatnonzero(table["fold"] != fold + 1)]
        network = gp_models.create("multiview", seed=fold, **SETTINGS, **RATES[1])
        answers.append(network.fit(training, [each.label for each in training]).predict_proba(AUTHORS))
        accuracies.append(
            (network.classes_[answers[-1].argmax(axis=1)] == table["truth"])[table["fold"] == fold + 1].mean()
        )
    best = np.argmax(accuracies)
    assert tuned.metrics["languages"]["en"]["best_fold"] == best + 1
    np.testing.assert_allclose(heads["multiview"].predict_proba(features["multiview"]), answers[best], atol=1e-3)


def test_only_a_joined_network_has_a_best_fold_of_its_own():
    for model in "multiview", "ngram+nbm":
        with pytest.raises(InputError, match="Use best_fold"):
            Recipe.configure(model, {"final": "best_network_fold"})


@pytest.mark.parametrize(("model", "unsearched"), [("ensemble", "encoder"), ("nbm+ngram", "nbm")])
def test_a_view_that_no_trial_changes_is_fitted_once_for_the_trials_and_the_fusion(tmp_path, model, unsearched):
    authors, rng = [replace(each, photos=[each.id]) for each in AUTHORS[:40]], np.random.default_rng(0)
    photos = {each.id: PhotoResult.of([Face([0, 0, 1, 1], 1, rng.random())], rng.normal(size=512)) for each in authors}
    pretrained = Pretrained(photos, lambda _, authors: rng.normal(size=(len(authors), 8)).astype(np.float32))
    (file := tmp_path / "space.yaml").write_text("penalty: [0.3, 1, 3]\nmin_faces: [2, 1]")
    parts = [search_part(data, 0) for data in training_sets_by_language(authors, 3, 0)]
    search = Search(SearchSpace.load(file, model, tiny(model)), parts, as_path(tmp_path), 0, None)
    with (
        trying([{"penalty": penalty} for penalty in (0.3, 1, 3)]) as planned,
        mock.patch("pipelines.stages.thresholds._TRIALS", 4),
    ):
        result, _ = search.choose(3, None, pretrained)
    assert (planned["ngram", 20], planned[unsearched, 20]) == (3, SEARCH_FOLDS)
    assert (result["scored_model"], len(result["fusion_trials"])) == (model.removeprefix("nbm+"), 4)
