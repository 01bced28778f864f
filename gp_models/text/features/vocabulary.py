"""The terms that a head keeps, chosen on its training documents alone."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gp_models.text.features.ngrams import NgramCounts
from gp_models.text.features.sequences import Sequences


@dataclass(frozen=True)
class Vocabulary:
    """Terms in the order of their keys, each with its inverse document frequency."""

    keys: np.ndarray
    terms: pa.Array
    idf: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    def log_counts(self, counts: NgramCounts) -> sparse.csr_array:
        """`1 + log(count)` of the terms that occur."""
        matrix = counts.select(self.keys)
        # In place: on a large corpus, fresh memory costs more than the arithmetic.
        np.log(matrix.data, out=matrix.data)
        matrix.data += 1
        return matrix

    def tfidf(self, counts: NgramCounts, idf_power: float = 1) -> sparse.csr_array:
        """Sublinear TF-IDF rows of unit length. At `idf_power=1` they are those of `TfidfVectorizer`."""
        from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

        matrix = self.log_counts(counts)
        matrix.data *= (self.idf**idf_power)[matrix.indices]
        inplace_csr_row_normalize_l2(matrix)
        return matrix


def choose_vocabulary(
    source: NgramCounts | Sequences, fewest: float, most: float, limit: int | None, pattern: str = ""
) -> Vocabulary:
    """The `limit` commonest terms that are in `fewest` to `most` documents and contain `pattern`."""
    frequencies = source.document_frequencies()
    # Rounded, because a share of the documents such as 0.7 * 10 may fall just short of a whole number.
    chosen = np.flatnonzero((frequencies >= round(fewest, 6)) & (frequencies <= round(most, 6)))
    if pattern:
        chosen = chosen[np.asarray(pc.match_substring_regex(source.terms(chosen), pattern))]
    if limit is not None and len(chosen) > limit:
        chosen = np.sort(chosen[np.argsort(-frequencies[chosen], kind="stable")[:limit]])
    return _vocabulary(source, chosen, frequencies)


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


def _vocabulary(source: NgramCounts | Sequences, chosen: np.ndarray, frequencies: np.ndarray) -> Vocabulary:
    idf = 1 + np.log((1 + len(source)) / (1 + frequencies[chosen]))
    return Vocabulary(source.keys[chosen], source.terms(chosen), idf.astype(np.float32))
