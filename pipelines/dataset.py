"""One language's labelled authors, split into folds."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.model_selection import StratifiedKFold

from gp_models.author import Author
from gp_models.errors import InputError
from gp_models.files import content_hash
from gp_models.recipe import Recipe
from gp_models.text.head import text_probabilities
from pipelines.fingerprint import fingerprint


@dataclass(frozen=True)
class Split:
    """Each author's label and fold. An author without text is scored, but not trained on."""

    labels: np.ndarray
    folds: np.ndarray
    has_text: np.ndarray

    @property
    def classes(self) -> np.ndarray:
        return np.unique(self.labels)

    @property
    def prior(self) -> np.ndarray:
        return np.unique(self.labels, return_counts=True)[1] / len(self.labels)

    def fit_fold(self, recipe: Recipe, seed: int, features: Any, fold: int) -> tuple[Any, np.ndarray]:
        """A head fitted without this fold's authors, and its probabilities for them. Past the last fold, all train."""
        train, test = np.flatnonzero((self.folds != fold) & self.has_text), np.flatnonzero(self.folds == fold)
        head = recipe.head(seed + fold).fit(features[train], self.labels[train])
        scores = text_probabilities(head, features[test], self.classes)
        scores[~self.has_text[test]] = np.nan
        return head, scores

    def out_of_fold(self, scores_by_fold: Sequence[np.ndarray]) -> np.ndarray:
        """The folds' probabilities, back in the authors' order."""
        return np.concatenate(scores_by_fold)[np.argsort(np.argsort(self.folds, kind="stable"))]


@dataclass(frozen=True)
class Dataset:
    lang: str
    authors: list[Author]
    split: Split

    @classmethod
    def of(cls, lang: str, authors: list[Author], folds: int, seed: int) -> Self:
        labels = np.array([author.label for author in authors])
        has_text = np.array([author.has_text for author in authors])
        _check_enough(lang, Counter(labels[has_text].tolist()), folds)
        assigned = np.empty(len(authors), int)
        # Authors without text are dealt out apart, so that they cannot leave a training part without a label.
        assigned[~has_text] = np.arange((~has_text).sum()) % folds
        rows = np.flatnonzero(has_text)
        # It warns of labels rarer than the folds, which `_check_enough` allows.
        with warnings.catch_warnings(action="ignore"):
            splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
            for fold, (_, test) in enumerate(splitter.split(rows, labels[rows])):
                assigned[rows[test]] = fold
        return cls(lang, authors, Split(labels, assigned, has_text))

    def fingerprint(self, recipes: Iterable[Recipe]) -> str:
        """Of the text and labels, and of any other file that these recipes read."""
        files = {file for recipe in recipes for file in recipe.extractor().files_read(self.lang)}
        authors = [fingerprint(author.id, author.label, author.posts) for author in self.authors]
        return fingerprint(self.lang, authors, sorted(map(content_hash, files)))

    def extract(self, recipe: Recipe) -> Any:
        """Extraction learns nothing, so one serves every fold."""
        return recipe.extractor().set_params(lang=self.lang).fit_transform(self.authors)


def datasets_by_language(authors: Iterable[Author], folds: int, seed: int) -> list[Dataset]:
    """Authors are sorted by id, so the order of a corpus's rows or files changes nothing."""
    if folds < 2:
        raise InputError(f"--folds must be at least 2, not {folds}.")
    if not 0 <= seed < 2**31:
        raise InputError(f"--seed must be from 0 to {2**31 - 1}, not {seed}.")
    by_language = defaultdict(list)
    for author in sorted(authors, key=lambda author: (author.lang, author.id)):
        by_language[author.lang].append(author)
    for own in by_language.values():
        for author_id, count in Counter(author.id for author in own).most_common(1):
            if count > 1:
                raise InputError(f"Author {author_id} is given {count} times. Put all their posts in one Author.")
    return [Dataset.of(lang, own, folds, seed) for lang, own in by_language.items()]


def _check_enough(lang: str, counts: Counter[str], folds: int) -> None:
    have = ", ".join(f"{count} {label}" for label, count in counts.most_common(10)) or "none"
    where = f"The language {lang!r} has these labelled authors with text: {have}."
    if len(counts) < 2:
        raise InputError(f"{where} Training needs at least two labels. Check the labels, or pick another --lang.")
    if (runner_up := counts.most_common(2)[1][1]) < folds:
        fix = f"Pass --folds {runner_up}, or add authors." if runner_up > 1 else "Add authors."
        raise InputError(f"{where} That is too few for {folds} folds, which need {folds} each of two labels. {fix}")
    for label, count in counts.items():
        if count == 1:
            raise InputError(
                f"Only one author of the language {lang!r} is labelled {label!r}, too few to learn from. "
                "Correct that label, empty it, or add authors."
            )
