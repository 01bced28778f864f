"""One contract for every model in the registry."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import gp_models
import pipelines
from gp_models import InputError
from gp_models.recipe import Recipe
from gp_models.registry import model_names
from pipelines.demo.corpus import generate_authors
from tests.helpers import TINY, tiny

pytestmark = pytest.mark.filterwarnings("error")
MODELS = [*model_names(), "ngram+nbm"]


def samples(count, seed, lang="en"):
    authors = generate_authors(lang, count, seed, lean=4)
    return [list(author.posts) for author in authors], [author.label for author in authors]


@pytest.fixture(scope="module", params=MODELS)
def fitted(request):
    return gp_models.create(request.param, **tiny(request.param)).fit(*samples(60, 0))


def test_it_learns(fitted):
    assert list(fitted.classes_) == ["female", "male"]
    assert fitted.score(*samples(60, 1)) > 0.8


def test_a_prediction_does_not_depend_on_the_batch(fitted):
    texts = [*samples(6, 2)[0], "rain", "", "río 😀 " * 3000, "\x00"]
    together = fitted.predict_proba(texts)
    np.testing.assert_allclose(together.sum(axis=1), 1)
    np.testing.assert_allclose(together, [fitted.predict_proba([text])[0] for text in texts], atol=1e-6)


def test_a_clone_fits_the_same_model_and_leaves_the_callers_random_state(fitted):
    texts, state = samples(6, 2)[0], torch.get_rng_state()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(texts)
    again = clone(fitted).fit(*samples(60, 0)).predict_proba(texts)
    np.testing.assert_array_equal(again, fitted.predict_proba(texts))
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("name", MODELS)
def test_texts_with_nothing_in_common_leave_branches_empty_without_error(name):
    model = gp_models.create(name, **tiny(name)).fit(["a", "b", "c", ""], [0, 1, 0, 1])
    assert np.isfinite(model.predict_proba(["a", "z"])).all()


@pytest.mark.parametrize("name", ["multiview", "ngram", "ensemble"])
def test_it_serves_short_texts_and_three_labels(name):
    words = {"bot": "click", "female": "river", "male": "bridge"}
    texts = [f"{word} {number}" for word in words.values() for number in range(8)]
    model = gp_models.create(name, **tiny(name) if name == "ensemble" else {}).fit(texts, np.repeat(list(words), 8))
    assert list(model.predict(list(words.values()))) == list(words)


def test_multiview_keeps_no_term_that_one_author_used():
    texts, labels = samples(20, 0)
    head = gp_models.create("multiview", **TINY).fit([[*texts[0], "ξqzx ξqzx"], *texts[1:]], labels).heads_["multiview"]
    kept = [term for each in (head.chars_, head.words_, *head.terms_) for term in each.terms.to_pylist()]
    assert "rain" in kept
    assert not any("ξ" in term for term in kept)


@pytest.mark.parametrize(("name", "setting"), [("ngram", "penalty"), ("nbm", "alpha"), ("ngram+svm", "C")])
def test_it_works_in_scikit_learns_searches(name, setting):
    search = GridSearchCV(gp_models.create(name), {setting: [0.5, 1]}, cv=2, scoring="roc_auc", error_score="raise")
    assert search.fit(*samples(24, 0)).best_score_ > 0.9
    assert is_classifier(search.best_estimator_)
    assert search.best_estimator_.recipe_ == Recipe.configure(name, search.best_params_)


def test_a_setting_of_joined_models_goes_to_all_that_have_it_or_to_the_one_named():
    def features(estimator):
        return [view.settings["features"] for view in Recipe.configure(estimator.model, estimator.settings).text_views]

    joined = gp_models.create("ngram+nbm")
    assert features(joined) == ["token:1+token:2+char:1-3+lower:4-5", "token:1"]
    assert features(joined.set_params(features="char:2")) == ["char:2", "char:2"]
    assert features(clone(joined).set_params(nbm__features="char:3")) == ["char:2", "char:3"]
    assert (joined.get_params()["keep_labels"], gp_models.create("nbm").get_params()["keep_labels"]) == (False, True)
    with pytest.raises(InputError, match="Did you mean alpha"):
        joined.set_params(alpah=2)


def test_create_and_train_fit_the_same_stack(tmp_path):
    """With duplicate accounts, which both must keep in one fold."""
    authors = generate_authors("en", 40, 0, lean=2)
    authors += [replace(author, id=f"{author.id}-copy") for author in authors[:10]]
    authors, new = sorted(authors, key=lambda author: author.id), generate_authors("en", 10, 1)
    trained = gp_models.load(pipelines.train(authors, tmp_path, folds=5)).predict(new)
    created = gp_models.create("ngram").fit(authors, [author.label for author in authors])
    np.testing.assert_allclose(created.predict_proba(new), trained[["p_female", "p_male"]])


def test_settings_are_parsed_from_text():
    settings = Recipe.configure("multiview", {"char_windows": "2-5", "dropout": "0.25", "pad": "true"}).settings
    assert (settings["char_windows"], settings["dropout"], settings["pad"]) == ([2, 5], 0.25, True)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("multivew", {}, "Choose one of"),
        ("ngram+ensemble", {}, "would hold ngram twice"),
        ("multiview", {"dropuot": 0.1}, "Did you mean dropout"),
        ("multiview", {"dropout": 1}, "dropout cannot be 1"),
        ("multiview", {"word_windows": "0-2"}, "word_windows cannot be"),
        ("nbm", {"alpha": "inf"}, "alpha cannot be infinite"),
        ("multiview", {"features": "char:5-2"}, "such as token:1"),
    ],
)
def test_a_wrong_setting_is_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        gp_models.create(name, **settings)


@pytest.mark.parametrize("wrong", ["one text", pd.DataFrame({"text": ["a"]}), [{"text": "a"}], [None], [np.nan]])
def test_what_is_not_a_list_of_samples_is_refused(wrong):
    with pytest.raises(InputError, match="Expected"):
        gp_models.create("nbm").fit(["a", "b"], [0, 1]).predict(wrong)


def test_an_authors_lone_text_is_one_post_and_a_label_is_text():
    assert gp_models.Author("a", posts="one post").posts == ("one post",)
    with pytest.raises(InputError, match="as text"):
        gp_models.Author("a", label=1)
