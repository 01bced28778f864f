"""The terms that a head keeps, chosen on its training documents alone."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gp_models.core.keys import sorted_positions_in
from gp_models.shards.rows import Shards
from gp_models.shards.terms import TermSource
from gp_models.text.features.ngrams import NgramCounts, Ngrams, TermKeys
from gp_models.view import F


@dataclass(frozen=True)
class Vocabulary(TermKeys):
    """Terms in the order of their keys, each with its inverse document frequency."""

    terms: pa.Array
    idf: np.ndarray

    def log_counts(self, counts: Ngrams) -> sparse.csr_array:
        """`1 + log(count)` of the terms that occur."""
        matrix = counts.select(self)
        # In place: on a large corpus, fresh memory costs more than the arithmetic.
        np.log(matrix.data, out=matrix.data)
        matrix.data += 1
        return matrix

    def tfidf(self, counts: Ngrams, idf_power: float = 1) -> sparse.csr_array:
        """Sublinear TF-IDF rows of unit length. At `idf_power=1` they are those of `TfidfVectorizer`."""
        from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

        matrix = self.log_counts(counts)
        matrix.data *= (self.idf**idf_power)[matrix.indices]
        inplace_csr_row_normalize_l2(matrix)
        return matrix


class ShardedTerms:
    """One kind of the shards' common terms, as a `TermSource` of just these rows."""

    def __init__(self, features: Shards[F], kind: str) -> None:
        self._common, self._size = features.common_terms[kind], len(features)
        self.keys, self._frequencies = self._common.keys, np.zeros(len(self._common.keys), np.int64)
        for _, shard in features:
            source = shard.term_sources()[kind]
            columns = sorted_positions_in(self.keys, source.keys)
            self._frequencies[columns[columns >= 0]] += source.document_frequencies()[columns >= 0]

    def __len__(self) -> int:
        return self._size

    def document_frequencies(self) -> np.ndarray:
        """0 for a term that is among the common ones only thanks to other rows."""
        return self._frequencies * (self._frequencies >= self._common.fewest)

    def terms(self, columns: np.ndarray) -> pa.Array:
        return self._common.spellings.take(columns)


def choose_vocabulary(
    source: TermSource, fewest: float, most: float, limit: int | None, pattern: str = ""
) -> Vocabulary:
    """The `limit` commonest terms that are in `fewest` to `most` documents and contain `pattern`."""
    frequencies = source.document_frequencies()
    # Rounded, because a share of the documents such as 0.7 * 10 may fall just short of a whole number.
    chosen = np.flatnonzero((frequencies >= round(fewest, 6)) & (frequencies <= round(most, 6)))
    if pattern:
        chosen = chosen[np.asarray(pc.match_substring_regex(source.terms(chosen), pattern))]
    return _vocabulary(source, commonest(frequencies, chosen, limit), frequencies)


def commonest(frequencies: np.ndarray, columns: np.ndarray, limit: int | None) -> np.ndarray:
    """At most `limit` of these columns, in their order. Of equally common ones, the first are kept."""
    if limit is None or len(columns) <= limit:
        return columns
    frequencies = frequencies[columns]
    least = np.partition(frequencies, -limit)[-limit]
    is_kept = frequencies > least
    is_kept[np.flatnonzero(frequencies == least)[: limit - is_kept.sum()]] = True
    return columns[is_kept]


def inverse_frequencies(frequencies: np.ndarray, documents: np.ndarray | int) -> np.ndarray:
    return (1 + np.log((1 + documents) / (1 + frequencies))).astype(np.float32)


def commonest_per_class(counts: NgramCounts, targets: np.ndarray, limit: int | None, fewest: int) -> Vocabulary:
    """WEKA's choice: each class's `limit` most often used terms, and any tied with the last of them."""
    frequencies = counts.document_frequencies()
    chosen = np.flatnonzero(frequencies >= fewest)
    if limit is not None:
        kept = np.zeros(len(chosen), bool)
        for target in np.unique(targets):
            uses = counts[targets == target].total_counts()[chosen]
            kept |= uses >= max(1, np.partition(uses, -limit)[-limit] if len(uses) > limit else 1)
        chosen = chosen[kept]
    return _vocabulary(counts, chosen, frequencies)


def _vocabulary(source: TermSource, chosen: np.ndarray, frequencies: np.ndarray) -> Vocabulary:
    return Vocabulary(source.keys[chosen], source.terms(chosen), inverse_frequencies(frequencies[chosen], len(source)))
