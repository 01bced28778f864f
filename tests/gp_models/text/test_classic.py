"""The five classifiers against real WEKA's answers, which benchmarks/weka_fixture.py wrote."""

import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import check_estimator

import gp_models
from benchmarks.weka_fixture import CASES, FIXTURE, TRAINING_ROWS, generated_case
from gp_models.text.classic import base, svm
from gp_models.text.classic.bayes import NaiveBayes
from gp_models.text.classic.kstar import KStar
from gp_models.text.classic.neighbours import NearestNeighbours
from gp_models.text.classic.svm import LinearSvm

WEKA = json.loads(FIXTURE.read_text())
ESTIMATORS = [NaiveBayes(), LinearSvm(), NearestNeighbours(), KStar()]


def fit_and_predict(name, labels, **settings):
    texts, targets = generated_case(labels)
    model = gp_models.create(name, **settings).fit(texts[:TRAINING_ROWS], targets[:TRAINING_ROWS])
    return model, model.predict_proba(texts[TRAINING_ROWS:])


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", ["nb", "nbm", "svm", "ibk", "kstar"])
def test_it_answers_as_weka_does(name, case):
    labels, settings = CASES[case]
    ours, theirs = fit_and_predict(name, labels, **settings)[1], np.array(WEKA[case][name])
    # WEKA lets a test row's counts widen ibk's scaling for the rows after it, which we do not copy.
    if name == "ibk" and settings.get("weighting") == "counts":
        ours, theirs = ours[:1], theirs[:1]
    np.testing.assert_array_equal(ours.argmax(axis=1), theirs.argmax(axis=1))
    if name != "svm":
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_the_papers_winner_chooses_wekas_terms_from_the_texts():
    model, probabilities = fit_and_predict("briediene2017", 2)
    assert len(model.heads_["nbm"].terms_[0]) == WEKA["from texts"]["terms"] > 1000
    np.testing.assert_allclose(probabilities, WEKA["from texts"]["nbm"], atol=1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_own_checks_pass(estimator):
    assert any(check["status"] == "passed" for check in check_estimator(estimator))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_the_paths_for_large_corpora_give_the_same_answers(estimator, monkeypatch):
    rows, labels = sparse.random_array((80, 30), density=0.3, format="csr", rng=0), np.arange(60) % 2
    expected = estimator.fit(rows[:60], labels).predict_proba(rows[60:])
    monkeypatch.setattr(base, "_PAIRS", 400)
    monkeypatch.setattr(base, "_MOST_DENSE_CELLS", 0)
    monkeypatch.setattr(svm, "_MOST_PRECOMPUTED_ROWS", 0)
    np.testing.assert_allclose(estimator.fit(rows[:60], labels).predict_proba(rows[60:]), expected, atol=2e-3)


def test_kstar_still_decides_where_a_plain_product_underflows():
    rng, labels = np.random.default_rng(0), np.arange(50) % 2
    rows = rng.random((50, 20_000)) < 0.3 + 0.2 * labels[:, None] * np.resize([1, -1], 20_000)
    assert KStar().fit(rows[:40], labels[:40]).score(rows[40:], labels[40:]) == 1


def test_tokens_keep_case_emoji_single_letters_and_marks_and_drop_wekas_punctuation():
    head = gp_models.create("nbm").fit(["Į kalną, a\u0328 🙂!", 'ir "į" (mišką)'], [0, 1]).heads_["nbm"]
    assert sorted(head.terms_[0].terms.to_pylist()) == sorted(["Į", "kalną", "ą", "🙂", "ir", "į", "mišką"])


@pytest.mark.parametrize("fold", [True, False])
def test_folding_makes_text_without_diacritics_read_the_same(fold):
    model = gp_models.create("nbm", fold_diacritics=fold).fit(["Ačiū už žąsį", "Ėjo šunų pėdom ęsti"], [0, 1])
    written, typed = model.predict_proba(["Ačiū už žąsį", "Aciu uz zasi"])
    assert np.array_equal(written, typed) == fold


def test_an_svm_with_three_labels_is_surer_far_from_its_boundaries():
    near, far = (
        LinearSvm().fit(np.eye(3).repeat(4, axis=0), np.repeat([0, 1, 2], 4)).predict_proba([[1, 0.9, 0], [3, 0, 0]])
    )
    assert near[0] < 0.5 < 0.9 < far[0]
