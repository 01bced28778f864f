"""A small corpus's stack is scored on heads that never saw the scored authors."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pipelines
from gp_models.recipe import Recipe
from pipelines.demo.corpus import generate_authors
from pipelines.stages.training_sets import training_sets_by_language
from tests.helpers import out_of_fold

AUTHORS = generate_authors("en", 40, 0)


@pytest.mark.parametrize("recipe", [Recipe.configure("ngram"), Recipe.configure("nbm", {"keep_labels": False})])
def test_an_authors_own_label_does_not_reach_their_probability(recipe):
    (data,) = training_sets_by_language(AUTHORS, 6, 0)
    split, first_fold = data.split, data.split.folds == 0
    labels = np.where(first_fold, split.classes[1 - split.targets], split.labels)
    flipped = replace(data, split=replace(split, labels=labels))
    for fits, is_nested in (None, True), (range(6), False):
        before, after = (out_of_fold(version, recipe, fits).probabilities[first_fold] for version in (data, flipped))
        assert np.array_equal(before, after) == is_nested


def test_train_reports_the_nested_probabilities(tmp_path):
    table, recipe = (
        pd.read_csv(pipelines.train(AUTHORS, tmp_path, folds=3).path / "predictions.csv"),
        Recipe.configure("ngram"),
    )
    data = training_sets_by_language(AUTHORS, 3, 0)[0].with_shortened_copies(recipe.copies, 0)
    np.testing.assert_allclose(table.filter(regex="^p_"), out_of_fold(data, recipe).probabilities[: len(AUTHORS)])
