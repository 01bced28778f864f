"""The `first_name` view: the look-up of first names, titles and Lithuanian endings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.pretrained.outputs import Pretrained
from gp_models.profiles.first_names import name_log_odds
from gp_models.profiles.term_views import ProfileExtractor
from gp_models.view import NAME, ArrayFeatures, Head, View


@dataclass(frozen=True)
class NameOdds(ArrayFeatures):
    """Each author's log-odds of female against male, or NaN."""

    log_odds: np.ndarray


@dataclass
class FirstNameExtractor(ProfileExtractor[NameOdds]):
    source = NAME

    def extract(self, authors: Sequence[Author], pretrained: Pretrained) -> NameOdds:
        log_odds, langs = np.empty(len(authors)), np.array([author.lang for author in authors])
        for lang in np.unique(langs):
            rows = np.flatnonzero(langs == lang)
            log_odds[rows] = name_log_odds([authors[row].name for row in rows.tolist()], lang)
        return NameOdds(log_odds)

    def evidence(self, authors: Sequence[Author], features: NameOdds) -> np.ndarray:
        return np.isfinite(features.log_odds).astype(int)


@dataclass
class FirstNameHead(Head[NameOdds]):
    """It needs no training. Its second member says that a clear first name is a person's, not an organisation's."""

    def scores(self, features: NameOdds) -> np.ndarray:
        return self.scores_for(self.classes_, features)

    def scores_for(self, classes: np.ndarray, features: NameOdds) -> np.ndarray:
        log_odds, is_female, is_male = np.nan_to_num(features.log_odds), classes == FEMALE, classes == MALE
        towards_female, towards_person = (is_female * 1.0 - is_male) / 2, (is_female | is_male) / 2
        return np.dstack([np.outer(log_odds, towards_female), np.outer(np.abs(log_odds), towards_person)])

    @property
    def members(self) -> list[str]:
        return ["", ""]


FIRST_NAME = View(
    "What a table of first names says of the name or handle.",
    FirstNameExtractor,
    FirstNameHead,
    reveals="nothing of the training authors",
    needs_labels=(FEMALE, MALE),
)
