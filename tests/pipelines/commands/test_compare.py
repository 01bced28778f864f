import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

import gp_models
import pipelines
from gp_models import InputError
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from pipelines.demo.corpus import generate_authors
from pipelines.scoring.significance import p_values_against_best, scores_with_intervals
from pipelines.stages.nested_study import inner_answers, outer_split
from pipelines.stages.study import Study
from pipelines.stages.training_sets import training_sets_by_language
from tests.helpers import run_cli, write_csv

AUTHORS = generate_authors("lt", 60, 0, lean=3)


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.yaml").write_text("model: [nbm, svm]\nfeatures: [token:1, token:9]\nweighting: counts")
    return tmp_path / "study.yaml"


def test_the_papers_study_is_its_three_figures_and_the_default_one_holds_it():
    paper = Study.load("briediene2017", {})
    assert ([len(keys) for _, keys in paper.charts], len(paper.recipes)) == ([15, 14, 21], 48)
    assert Recipe.configure("briediene2017").settings in [each.settings for each in paper.recipes.values()]
    assert paper.recipes.keys() < Study.load("default", {}).recipes.keys()


def test_a_setting_goes_to_the_models_that_have_it():
    recipes = Study.load("default", {"weighting": "counts"}).recipes.values()
    assert {each.settings.get("weighting", each.name) for each in recipes} == {"counts", "ngram"}
    with pytest.raises(InputError, match="Did you mean weighting"):
        Study.load("default", {"wieghting": "counts"})


def test_the_command_ranks_tests_and_draws(study, tmp_path):
    done = run_cli(
        "compare", write_csv(tmp_path / "posts.csv", AUTHORS), "-o", tmp_path / "run", "--study", study, "--json"
    )
    result = json.loads(done.stdout)
    rows, summary = result["results"], result["languages"]["lt"]
    assert [(row["features"], row["ties_best"]) for row in rows] == [("token:1", True)] * 2 + [("token:9", False)] * 2
    assert rows[0]["accuracy_low"] < summary["nested"]["accuracy"] <= rows[0]["accuracy"]
    assert (summary["metric"], summary["baselines"]) == ("accuracy", {"majority": 0.5, "random": 0.5})
    assert pd.read_csv(tmp_path / "run/results.csv")["settings"].tolist() == ["weighting=counts"] * 4
    assert (tmp_path / "run/charts/lt-1.png").read_bytes().startswith(b"\x89PNG")


def test_train_scores_a_classifier_as_compare_does_and_saves_a_refit(study, tmp_path):
    authors = generate_authors("lt", 60, 0)
    ranked = pipelines.compare(authors, tmp_path / "compare", study=study).metrics["results"]
    run = pipelines.train(authors, tmp_path / "train", model="svm", settings={"weighting": "counts"})
    row = next(row for row in ranked if (row["model"], row["features"]) == ("svm", "token:1"))
    assert 0.6 < row["accuracy"] == run.metrics["languages"]["lt"]["accuracy"]["text"] < 1
    with pytest.raises(InputError, match="part of a saved run"):
        pipelines.predict(run, AUTHORS, run.path / "predictions.csv")
    refit = gp_models.create("svm", weighting="counts").fit(authors, [each.label for each in authors])
    assert gp_models.load(run).predict(AUTHORS)["gender"].tolist() == refit.predict(AUTHORS).tolist()


def test_skewed_labels_lead_with_balanced_accuracy(study, tmp_path):
    skewed = [each for row, each in enumerate(AUTHORS) if each.label == "male" or row < 20]
    metrics = pipelines.compare(skewed, tmp_path / "run", study=study).metrics
    assert metrics["languages"]["lt"]["metric"] == "balanced_accuracy"
    assert metrics["languages"]["lt"]["baselines"] == {"majority": 0.75, "random": 0.625}
    assert metrics["results"][-1]["balanced_accuracy"] == 0.5


def test_on_shuffled_labels_the_best_score_is_optimistic_and_the_nested_one_is_not(tmp_path):
    features = ", ".join(f"{unit}:{length}" for unit in ("token", "char") for length in (1, 2, 3, 4))
    (study := tmp_path / "study.yaml").write_text(f"model: nbm\nfeatures: [{features}]\nterms_per_class: [10, 50]")
    best, nested = [], []
    for seed in range(6):
        labels = random.Random(seed).sample([each.label for each in AUTHORS], len(AUTHORS))
        authors = [replace(each, label=label) for each, label in zip(AUTHORS, labels, strict=True)]
        metrics = pipelines.compare(authors, tmp_path / str(seed), study=study, folds=3, workers=1).metrics
        best.append(metrics["results"][0]["accuracy"])
        nested.append(metrics["languages"]["lt"]["nested"]["accuracy"])
    assert np.mean(best) > 0.56
    assert np.mean(nested) == pytest.approx(0.5, abs=0.05)


def test_the_choice_for_an_outer_fold_never_sees_that_folds_labels():
    dataset, recipe = (
        training_sets_by_language(generate_authors("lt", 40, 0), 5, 0)[0],
        Recipe.configure("nbm", {"features": "token:2"}),
    )
    outer, views = outer_split(dataset, 0), [dataset.view_data(recipe.views[0], Pretrained())]
    flipped = replace(outer, labels=np.where(outer.folds == 0, "male", outer.labels))
    before, after = (inner_answers(recipe, views, split, 0) for split in (outer, flipped))
    np.testing.assert_array_equal(before[0], after[0])
    assert (before[1:] != after[1:]).any()


def test_the_scores_are_scikit_learns_and_their_intervals_cover():
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], [16, 76])
    draws = [np.where(rng.random(92) < np.where(truth, 0.9, 0.4), truth, 1 - truth) for _ in range(200)]
    scores = [scores_with_intervals(truth, answers) for answers in draws]
    assert scores[0]["f_score"] == pytest.approx(f1_score(truth, draws[0], average="macro"))
    assert scores[0]["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(truth, draws[0]))
    assert np.mean([each["balanced_accuracy_low"] < 0.65 < each["balanced_accuracy_high"] for each in scores]) > 0.9


def test_the_test_seldom_parts_equal_recipes_and_finds_a_real_gap():
    rng, folds = np.random.default_rng(0), np.arange(300) % 10
    rates = np.array([0.8] * 20 + [0.4])[:, None]
    p_values = np.array([p_values_against_best(1.0 * (rng.random((21, 300)) < rates), folds) for _ in range(200)])
    assert np.mean((p_values[:, :20] < 0.05).any(axis=1)) < 0.05
    assert np.mean(p_values[:, 20] < 0.05) > 0.9


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("features: [char:3]", "such as `model:"),
        ("model: nbm\nalpha: {low: 1, high: 2}", "no ranges"),
        ("model: [nbm, forest]", "no model 'forest'"),
        ("- include: other", "one of: briediene2017"),
    ],
)
def test_a_wrong_study_is_explained(tmp_path, content, message):
    (tmp_path / "study.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        Study.load(tmp_path / "study.yaml", {})
