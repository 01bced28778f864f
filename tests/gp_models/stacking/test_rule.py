import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gp_models.photos.faces_view import FaceCounts
from gp_models.stacking.answers import Evidence
from gp_models.stacking.rule import RuleFusion, vote

CLASSES = np.array(["female", "male"])


def faces(female, male, photos=10):
    return FaceCounts(*(np.array([count]) for count in (photos, 0, female, male)))


def decide(p_female, counts, **thresholds):
    evidence = Evidence(np.array([[p_female, 1 - p_female]]), counts)
    return RuleFusion(**thresholds).decide(evidence, CLASSES, np.array([0.6, 0.4]))


@pytest.mark.parametrize(
    ("counts", "paper", "ours"),
    [
        (faces(3, 2), "female", "female"),
        (faces(2, 3), "male", "male"),
        (faces(2, 2), "male", ""),
        (faces(0, 0), "male", ""),
        (faces(0, 0, photos=0), "", ""),
    ],
)
def test_the_vote(counts, paper, ours):
    assert (vote(counts, tie_is_male=True)[0], vote(counts, tie_is_male=False)[0]) == (paper, ours)


@pytest.mark.parametrize(
    ("p_female", "female", "male", "thresholds", "expected"),
    [
        (0.4, 2, 0, {}, "female"),
        (0.6, 0, 2, {}, "male"),
        (0.3, 2, 0, {}, "female"),
        (0.7, 0, 2, {}, "male"),
        (0.29, 9, 0, {}, "male"),
        (0.71, 0, 9, {}, "female"),
        (0.4, 1, 0, {}, "male"),
        (0.4, 9, 1, {}, "male"),
        (0.6, 0, 0, {"tie": "male"}, "female"),
        (0.4, 1, 0, {"min_faces": 1}, "female"),
        (0.4, 7, 3, {"agreement": 0.7}, "female"),
        (0.4, 6, 3, {"agreement": 0.7}, "male"),
        (0.6, 3, 3, {"agreement": 0.5, "tie": "male"}, "female"),
        (0.1, 2, 0, {"text_band": 0.4}, "female"),
        (np.nan, 1, 0, {}, "female"),
        (np.nan, 1, 1, {}, ""),
    ],
)
def test_the_rule(p_female, female, male, thresholds, expected):
    assert decide(p_female, faces(female, male), **thresholds).combined[0] == expected


def test_an_author_with_nothing_gets_the_prior_and_a_reason():
    answers = decide(np.nan, faces(0, 0, photos=0), tie="male")
    assert (answers.combined[0], answers.notes[0]) == ("", "no text and no photos")
    np.testing.assert_array_equal(answers.probabilities, [[0.6, 0.4]])


def test_faces_do_not_vote_on_other_labels():
    evidence = Evidence(np.array([[0.55, 0.45]]), faces(0, 5))
    answers = RuleFusion().decide(evidence, np.array(["bot", "human"]), np.array([0.5, 0.5]))
    assert (answers.photos[0], answers.combined[0]) == ("", "bot")


@given(st.floats(0, 1), st.integers(0, 9), st.integers(0, 9), st.floats(0, 0.5), st.floats(0.5, 1))
def test_the_answer_is_the_likeliest_label_and_a_note_marks_each_overruling(p_female, female, male, band, agreement):
    answers = decide(p_female, faces(female, male), text_band=band, agreement=agreement)
    assert answers.combined[0] == CLASSES[answers.probabilities.argmax()]
    assert answers.probabilities.sum() == pytest.approx(1)
    assert bool(answers.notes[0]) == (answers.combined[0] != answers.text[0])


def test_an_even_prior_leaves_the_votes_answer_whatever_the_training_balance():
    answers = RuleFusion().decide(
        Evidence(np.full((1, 2), np.nan), faces(0, 1)), CLASSES, trained := np.array([0.1, 0.9])
    )
    np.testing.assert_allclose(answers.with_prior(trained, np.full(2, 0.5)).probabilities, [[1 / 3, 2 / 3]])
