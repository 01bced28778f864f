"""A small corpus's second level is scored on heads that never saw the scored authors."""

from dataclasses import replace

import numpy as np
import pandas as pd

import pipelines
from gp_models.recipe import Recipe
from pipelines.demo.corpus import generate_authors
from pipelines.stages.dataset import datasets_by_language
from pipelines.stages.second_level import CrossFit, nested_pairs

AUTHORS, RECIPE = generate_authors("en", 40, 0), Recipe.configure("ngram")


def probabilities(dataset, nested):
    split, features, folds = dataset.split, dataset.extract(RECIPE), dataset.split.folds.max() + 1
    by_fold = [split.fit_fold(RECIPE.head(fold), features, fold) for fold in range(folds)]
    pairs = enumerate(nested_pairs(RECIPE, split) if nested else (), start=folds + 1)
    by_pair = [split.fit_without(RECIPE.head(seed), features, pair) for seed, pair in pairs]
    return CrossFit.of(dataset, RECIPE, by_fold, {}, by_pair).probabilities[: len(AUTHORS)]


def test_an_authors_own_label_does_not_reach_their_probability():
    dataset = datasets_by_language(AUTHORS, 6, 0)[0]
    split, first_fold = dataset.split, dataset.split.folds == 0
    labels = np.where(first_fold, split.classes[1 - split.targets], split.labels)
    flipped = replace(dataset, split=replace(split, labels=labels))
    for nested in (True, False):
        before, after = (probabilities(version, nested)[first_fold] for version in (dataset, flipped))
        assert np.array_equal(before, after) == nested


def test_train_reports_the_nested_probabilities(tmp_path):
    table = pd.read_csv(pipelines.train(AUTHORS, tmp_path, folds=3).path / "predictions.csv")
    dataset = datasets_by_language(AUTHORS, 3, 0)[0].with_copies(RECIPE.model.copies, 0)
    np.testing.assert_allclose(table.filter(regex="^p_"), probabilities(dataset, nested=True))
