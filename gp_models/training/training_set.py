"""One language's labelled authors in folds, and each view's features of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, Self

import numpy as np

from gp_models.core.author import Author
from gp_models.pretrained.outputs import Pretrained
from gp_models.stacking.split import Split, assign_folds
from gp_models.text.features.shorten import shortened_copies
from gp_models.text.features.usable import count_letters, known_scripts, usable_lengths, why_unusable
from gp_models.view import F, Head, View


@dataclass(frozen=True)
class UsableText:
    """The scripts of a training set, each row's usable length, and why it is 0 where it is."""

    scripts: list[str]
    lengths: np.ndarray
    reasons: np.ndarray


@dataclass(frozen=True)
class ViewData(Generic[F]):
    """Everything needed to fit one view's heads, on any machine. A row without evidence scores NaN."""

    view: View[F]
    split: Split
    features: F
    has_evidence: np.ndarray

    def fit(self, fit: int, seed: int) -> tuple[Head[F], np.ndarray]:
        """The head of the split's fit with this number, and its scores for the rows that it held out."""
        split, held_out = self.split, self.split.held_out(fit)
        train, test = np.flatnonzero((~held_out & self.has_evidence)[: len(split.labels)]), np.flatnonzero(held_out)
        head = self.view.head(seed + fit).fit(self.features[train], split.labels[train])
        scores = head.scores_for(split.classes, self.features[test])
        scores[~self.has_evidence[test]] = np.nan
        return head, scores


@dataclass(frozen=True)
class TrainingSet:
    """`main_accounts` has the row of each author's main account, which is their own row unless they are a duplicate."""

    lang: str
    authors: list[Author]
    split: Split
    main_accounts: np.ndarray
    copies: list[Author] = field(default_factory=list)

    @classmethod
    def in_folds(
        cls, lang: str, authors: list[Author], labels: np.ndarray, main_accounts: np.ndarray, folds: int, seed: int
    ) -> Self:
        has_text = np.array([author.has_text for author in authors], bool)
        split = Split(labels, assign_folds(labels, has_text, main_accounts, folds, seed))
        return cls(lang, authors, split, main_accounts)

    def with_shortened_copies(self, most: int, seed: int) -> Self:
        """Adds shortened copies of the authors, which are used to calibrate the scores of short texts."""
        copies, copy_authors = shortened_copies(self.authors, most, seed)
        return replace(self, copies=copies, split=replace(self.split, copy_authors=copy_authors))

    @property
    def rows(self) -> list[Author]:
        return self.authors + self.copies

    @cached_property
    def has_text(self) -> np.ndarray:
        return np.array([author.has_text for author in self.authors], bool)

    @cached_property
    def usable_text(self) -> UsableText:
        letters = count_letters(self.rows)
        lengths = usable_lengths(letters, scripts := known_scripts(letters[: len(self.authors)]))
        return UsableText(scripts, lengths, why_unusable(self.rows, letters, lengths))

    def view_data(self, view: View[F], pretrained: Pretrained, known: Iterable[ViewData] = ()) -> ViewData[F]:
        """If one of the `known` views of this set has the same extractor, its features are used."""
        extractor = view.extractor(self.lang)
        for data in known:
            if data.view.extractor(self.lang) == extractor:
                return replace(data, view=view)
        features = extractor.extract_for_training(self.rows, pretrained)
        return ViewData(view, self.split, features, extractor.evidence(self.rows, features) > 0)


def runner_up_label_count(labels: np.ndarray, main_accounts: np.ndarray, counted: np.ndarray) -> int:
    """How many of the `counted` authors have the second commonest label. Duplicate accounts count once."""
    sizes = np.unique(labels[np.unique(main_accounts[counted])], return_counts=True)[1]
    return int(np.sort(np.append(sizes, [0, 0]))[-2])
