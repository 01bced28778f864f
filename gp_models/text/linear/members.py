"""One of `ngram`'s linear models, for several folds at once: its terms, their weighting and its fit."""

from dataclasses import dataclass
from typing import Annotated, TypedDict

import numpy as np
from numba import njit
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from gp_models.core.keys import sorted_positions_in
from gp_models.shards.rows import Shards
from gp_models.shards.workspace import Parts
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.features.vocabulary import commonest, inverse_frequencies
from gp_models.text.linear.svm import Svms, TermRows

# Each member's epochs. Six would do for accuracy, but leave enough noise in the intercept to move a share by a point.
MEMBERS = {"tfidf": 9, "contrast": 9, "centroid": 4}
# So strong a penalty leaves little but the difference of the labels' mean rows.
_CENTROID_PENALTY, _CENTROID_IDF_POWER = 10.0, 1.5


@dataclass
class NgramSettings:
    min_authors: Annotated[int, Field(ge=2)] = 2
    max_terms: PositiveInt | None = 150_000
    penalty: PositiveFloat = 0.3
    idf_power: NonNegativeFloat = 0.75
    contrast_power: NonNegativeFloat = 2.0
    smoothing: PositiveFloat = 10.0
    random_state: NonNegativeInt = 0


class FittedMember(TypedDict):
    """One fold's model. `terms` are indices into the common terms."""

    terms: np.ndarray
    idf: np.ndarray
    scales: np.ndarray
    weights: np.ndarray
    intercept: float
    typical_factor: float


@dataclass(frozen=True)
class MemberFit:
    """`trains` is [rows, folds], and `kept` are the folds whose models are wanted."""

    settings: NgramSettings
    features: Shards[NgramBlocks]
    feature_type: str
    member: str
    is_positive: np.ndarray
    trains: np.ndarray
    kept: list[int]

    def __call__(self) -> Parts:
        """The `margins` of all rows in all folds, and a `FittedMember` under the number of each kept fold."""
        chosen, used, idf, scales = self._weighted_terms()
        shards, settings = self._rows_of(used), self.settings
        penalty = _CENTROID_PENALTY if self.member == "centroid" else settings.penalty
        svms = Svms(scales).fit(
            shards, self.trains, self.is_positive, penalty, MEMBERS[self.member], settings.random_state
        )
        margins, factors = shards.gather(svms.margins).swapaxes(0, 1)
        parts: dict[str, np.ndarray | FittedMember] = {"margins": margins}
        for fold in self.kept:
            own = chosen[:, fold]
            parts[str(fold)] = FittedMember(
                terms=used[own],
                idf=idf[own, fold],
                scales=scales[own, fold],
                weights=svms.weights[own, fold],
                intercept=float(svms.intercepts[fold]),
                typical_factor=float(np.median(factors[self.trains[:, fold], fold])),
            )
        return parts

    def _weighted_terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The common terms that any fold uses are `used`. The others are [those terms, folds]."""
        settings, common = self.settings, self.features.common_terms[self.feature_type]
        # Rows of one kind have the same label, and train the same folds.
        kinds, row_kinds = np.unique(np.column_stack([self.trains, self.is_positive]), axis=0, return_inverse=True)
        users = np.zeros((len(kinds), len(common.keys)), np.float32)
        trained = np.flatnonzero(self.trains.any(axis=1))
        for rows, shard in self._rows_of(np.arange(len(common.keys)))[trained]:
            _add_users(shard.arrays, row_kinds.ravel()[trained][rows], users)
        fewest, sizes = max(settings.min_authors, common.fewest), self.trains.sum(axis=0)
        chosen = np.zeros((len(sizes), len(common.keys)), bool)
        for fold, in_fold in enumerate(kinds.T[:-1]):
            frequencies = users.sum(axis=0, where=in_fold[:, None])
            chosen[fold, commonest(frequencies, np.flatnonzero(frequencies >= fewest), settings.max_terms)] = True
        used = np.flatnonzero(chosen.any(axis=0))
        chosen, users = chosen[:, used].T, users[:, used].T
        frequencies, positives = users @ kinds[:, :-1], users @ (kinds[:, :-1] & kinds[:, -1:])
        idf = inverse_frequencies(frequencies, sizes.astype(np.float32))
        if self.member == "contrast":
            share, smoothing = (
                (self.trains[self.is_positive].sum(axis=0) / sizes).astype(np.float32),
                settings.smoothing,
            )
            odds = (positives / share + 2 * smoothing) / ((frequencies - positives) / (1 - share) + 2 * smoothing)
            return chosen, used, idf, np.abs(np.log(odds)) ** settings.contrast_power * chosen
        power = _CENTROID_IDF_POWER if self.member == "centroid" else settings.idf_power
        return chosen, used, idf, idf**power * chosen

    def _rows_of(self, terms: np.ndarray) -> Shards[TermRows]:
        keys = self.features.common_terms[self.feature_type].keys[terms]

        def convert(features: NgramBlocks) -> TermRows:
            counts = features.term_sources()[self.feature_type]
            return TermRows(counts, sorted_positions_in(keys, counts.keys))

        return self.features.converted(convert)


@njit(cache=True, nogil=True)
def _add_users(arrays: tuple, kinds: np.ndarray, users: np.ndarray) -> None:
    _, columns, starts, ends, terms_by_column = arrays
    for row, kind in enumerate(kinds):
        for entry in range(np.uint64(starts[row]), np.uint64(ends[row])):
            term = terms_by_column[np.uint32(columns[entry])]
            if term >= 0:
                users[kind, np.uint32(term)] += 1
