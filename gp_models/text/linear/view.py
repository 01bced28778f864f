"""The `ngram` view: three linear models on each type of n-gram. docs/models.md explains each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, TypedDict

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy import sparse

from gp_models.core.logit import margins_by_label, one_vs_rest
from gp_models.system.cores import map_on_cores
from gp_models.text.features.extractors import PostNgramExtractor
from gp_models.text.features.ngrams import NgramBlocks, NgramCounts, column_document_counts
from gp_models.text.features.vocabulary import Vocabulary, choose_vocabulary
from gp_models.text.linear.svm import fit_svm, normalized_products
from gp_models.view import Cues, Head, View

_MEMBERS = ("tfidf", "contrast", "centroid")
# Where the signal is weak, the centroids do best alone.
_BLENDS = ((2, 1, 0), (0, 0, 1))
# Six would do for accuracy, but leave enough noise in the intercept to move a group's share by a point.
_EPOCHS = 9
# So strong a penalty leaves little but the difference of the labels' mean rows.
_CENTROID_PENALTY, _CENTROID_EPOCHS, _CENTROID_IDF_POWER = 10.0, 4, 1.5


class _Block(TypedDict):
    """The models on one type of n-gram. Its arrays have a column for each one-vs-rest problem and member."""

    terms: Vocabulary
    scales: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    # They turn a weight into the effect of one use by a typical author.
    typical_factors: np.ndarray


@dataclass
class NgramHead(Head[NgramBlocks]):
    min_authors: Annotated[int, Field(ge=2)] = 2
    max_terms: PositiveInt | None = 500_000
    penalty: PositiveFloat = 0.3
    idf_power: NonNegativeFloat = 0.75
    contrast_power: NonNegativeFloat = 2.0
    smoothing: PositiveFloat = 10.0
    random_state: NonNegativeInt = 0

    def learn(self, features: NgramBlocks, targets: np.ndarray) -> None:
        self.feature_types_ = [counts.name for counts in features.blocks]
        # One block at a time, since each holds a copy of its counts.
        self.blocks_ = [self._fit_block(counts, one_vs_rest(targets)) for counts in features.blocks]

    @property
    def members(self) -> list[str]:
        return [name for name in self.feature_types_ for _ in _MEMBERS]

    @staticmethod
    def blends(members: int) -> np.ndarray:
        return np.tile(_BLENDS, members // len(_MEMBERS)) * len(_MEMBERS) / members

    def scores(self, features: NgramBlocks) -> np.ndarray:
        def margins(index: int) -> np.ndarray:
            block = self.blocks_[index]
            products, _ = _products(block["terms"].log_counts(features.blocks[index]), block)
            return _by_member(products + block["intercepts"])

        return margins_by_label(np.concatenate(map_on_cores(margins, range(len(self.blocks_))), axis=2))

    def cues(self, weights: np.ndarray, features: NgramBlocks | None = None) -> Iterator[Cues]:
        for index, (name, block) in enumerate(zip(self.feature_types_, self.blocks_, strict=True)):
            terms, effects = block["terms"].terms, block["weights"] * block["typical_factors"]
            if features is not None:
                row = block["terms"].log_counts(features.blocks[index])
                terms = terms.take(row.indices)
                effects = block["weights"][row.indices] * row.data[:, None] * _products(row, block)[1]
            by_member = margins_by_label(_by_member(effects))
            stacked = by_member @ weights[index * len(_MEMBERS) :][: len(_MEMBERS)]
            # The stack may subtract one type to correct the others. Its terms would then seem to mean the opposite.
            if features is not None or np.vdot(stacked, by_member @ _BLENDS[0]) > 0:
                yield Cues(name, terms, stacked)

    def _fit_block(self, counts: NgramCounts, problems: np.ndarray) -> _Block:
        terms = choose_vocabulary(counts, self.min_authors, len(counts), self.max_terms)
        rows, idf, jobs = terms.log_counts(counts), terms.idf, []
        document_counts = column_document_counts(rows, slice(None))
        for is_positive in problems:
            positive_counts, share = column_document_counts(rows, is_positive), is_positive.mean()
            odds = (positive_counts / share + 2 * self.smoothing) / (
                (document_counts - positive_counts) / (1 - share) + 2 * self.smoothing
            )
            contrast = np.abs(np.log(odds, dtype=np.float32)) ** self.contrast_power
            jobs += [
                (idf**self.idf_power, is_positive, self.penalty, _EPOCHS),
                (contrast, is_positive, self.penalty, _EPOCHS),
                (idf**_CENTROID_IDF_POWER, is_positive, _CENTROID_PENALTY, _CENTROID_EPOCHS),
            ]
        weights, intercepts = zip(*map_on_cores(lambda job: fit_svm(rows, *job, self.random_state), jobs), strict=True)
        block = _Block(
            terms=terms,
            scales=np.column_stack([job[0] for job in jobs]),
            weights=np.column_stack(weights),
            intercepts=np.array(intercepts),
            typical_factors=np.empty(0),
        )
        sample = rows[np.arange(0, len(counts), 1 + len(counts) // 50)]
        return block | {"typical_factors": np.median(_products(sample, block)[1], axis=0)}


def _by_member(columns: np.ndarray) -> np.ndarray:
    return columns.reshape(len(columns), columns.shape[1] // len(_MEMBERS), len(_MEMBERS))


def _products(rows: sparse.csr_array, block: _Block) -> tuple[np.ndarray, np.ndarray]:
    return normalized_products(rows.data, rows.indices, rows.indptr, block["weights"], block["scales"])


NGRAM = View("Linear models on word and character n-grams.", PostNgramExtractor, NgramHead, stacked=True, space="ngram")
