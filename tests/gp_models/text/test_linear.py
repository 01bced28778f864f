import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from gp_models.shards.rows import Shards, places_of
from gp_models.shards.workspace import Held
from gp_models.text.features.ngrams import NgramCounts
from gp_models.text.linear.svm import Svms, TermRows


def term_rows(counts):
    matrix = sparse.csr_array(counts)
    bounds, keys = matrix.indptr.astype(np.int64), np.arange(counts.shape[1], dtype=np.uint64)
    held = NgramCounts(matrix.data.astype(np.uint16), matrix.indices, bounds[:-1], bounds[1:], keys, None, "")
    return TermRows(held, np.arange(counts.shape[1], dtype=np.int32))


@pytest.mark.parametrize("shard_count", [1, 4])
def test_each_lane_finds_liblinears_svm_of_its_own_rows_and_terms(shard_count):
    rng = np.random.default_rng(0)
    counts, is_positive = rng.poisson(0.5, (60, 40)), np.arange(60) % 3 == 0
    counts[is_positive, :5] += 1
    counts[0, 0] = 5000
    scales = (rng.uniform(0.5, 2, (40, 3)) * (rng.random((40, 3)) < 0.8)).astype(np.float32)
    trains, by_shard = rng.random((60, 3)) < 0.8, np.array_split(rng.permutation(60), shard_count)
    shards = Shards([Held(term_rows(counts[rows])) for rows in by_shard], *places_of(by_shard))
    margins = shards.gather(Svms(scales).fit(shards, trains, is_positive, 0.25, 200, 0).margins)[:, 0]
    for lane, own in enumerate(trains.T):
        rows = normalize((counts > 0) * (1 + np.log(counts.clip(1))) * scales[:, lane])
        reference = LinearSVC(C=2, class_weight="balanced", intercept_scaling=0.1**0.5, tol=1e-8)
        expected = reference.fit(rows[own], is_positive[own]).decision_function(rows)
        np.testing.assert_allclose(margins[:, lane], expected, atol=1e-3)
