"""What an author's profile changes in a finished answer: the odds of their name, and the pronouns that they state."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from gp_models.core.author import FEMALE, MALE
from gp_models.profiles.pronouns import OTHER
from gp_models.stacking.answers import Answers

# Short of certain, since a bio may quote someone else.
_STATED_PROBABILITY = 0.99
OTHER_PRONOUNS = "states other pronouns than she/her or he/him"
_NO_OTHER_VIEW = " and no photos"


def with_name_odds(answers: Answers, log_odds: np.ndarray) -> Answers:
    """For the labels female and male. A name and a text are independent evidence, so their log-odds add up."""
    has_name = ~np.isnan(log_odds)
    female = expit(logit(answers.probabilities[:, 0]) + np.nan_to_num(log_odds))
    combined = np.where(has_name, np.where(female >= 0.5, FEMALE, MALE), answers.combined)
    from_name_alone = np.strings.add(np.strings.replace(answers.notes, _NO_OTHER_VIEW, ""), ": answered from the name")
    notes = np.select(
        [combined == answers.combined, answers.combined == ""],
        [answers.notes, from_name_alone],
        "the name overruled the text",
    )
    probabilities = np.where(has_name[:, None], np.column_stack([female, 1 - female]), answers.probabilities)
    return replace(answers, combined=combined, probabilities=probabilities, notes=notes)


def with_stated_gender(answers: Answers, pronouns: np.ndarray) -> Answers:
    """She/her and he/him outrank any guess between the labels female and male."""
    is_stated = np.isin(pronouns, answers.classes)
    stated = np.where(pronouns[:, None] == answers.classes, _STATED_PROBABILITY, 1 - _STATED_PROBABILITY)
    return replace(
        answers,
        combined=np.where(is_stated, pronouns, answers.combined),
        probabilities=np.where(is_stated[:, None], stated, answers.probabilities),
        notes=np.where(is_stated, "answered from stated pronouns", answers.notes),
    )


def without_guesses_against(answers: Answers, pronouns: np.ndarray) -> Answers:
    """An author who states other pronouns, such as they/them, is called neither female nor male by any view."""
    is_binary = np.isin(answers.classes, (FEMALE, MALE))
    if not (is_other := pronouns == OTHER).any() or not is_binary.any():
        return answers
    text, photos, combined = (
        np.where(is_other & np.isin(labels, (FEMALE, MALE)), "", labels)
        for labels in (answers.text, answers.photos, answers.combined)
    )
    # The probabilities must not give the guess away either.
    evened = np.where(is_binary, answers.probabilities[:, is_binary].mean(axis=1, keepdims=True), answers.probabilities)
    return replace(
        answers,
        text=text,
        photos=photos,
        combined=combined,
        probabilities=np.where(is_other[:, None], evened, answers.probabilities),
        notes=np.where(is_other, OTHER_PRONOUNS, answers.notes),
    )
