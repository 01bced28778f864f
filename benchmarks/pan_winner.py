"""The peer: the recipe with which Daneshvar and Inkpen won PAN 2018 on text, as one would write it in scikit-learn."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC

_URL, _MENTION, _RUN = re.compile(r"https?://\S+"), re.compile(r"@\w+"), re.compile(r"(.)\1{3,}")
_SVD_SIZE = 300


def document(posts: Sequence[str]) -> str:
    text = " <EndOfTweet> ".join(posts).lower()
    return _RUN.sub(r"\1\1\1", _MENTION.sub("<usernamemention>", _URL.sub("<urlurl>", text)))


def _analyzers(lang: str) -> list[dict]:
    return [{"ngram_range": (1, 3 if lang == "en" else 2)}, {"analyzer": "char", "ngram_range": (3, 5)}]


def pipeline(lang: str) -> Pipeline:
    """Without the SVD, which is left out of timings in the peer's favour."""
    vectorizers = (TfidfVectorizer(min_df=2, sublinear_tf=True, **each) for each in _analyzers(lang))
    return make_pipeline(make_union(*vectorizers), LinearSVC(random_state=0))


def cross_validate(documents: list[str], labels: np.ndarray, folds: np.ndarray, lang: str) -> np.ndarray:
    """Out-of-fold labels of the whole recipe. It counts once, and fits all else per fold, which gives the same."""
    counts = [CountVectorizer(min_df=2, **each).fit_transform(documents) for each in _analyzers(lang)]
    answers = np.empty_like(labels)
    for fold in np.unique(folds):
        train, blocks = folds != fold, []
        for own in counts:
            own = own[:, own[train].getnnz(axis=0) >= 2]
            blocks.append(TfidfTransformer(sublinear_tf=True).fit(own[train]).transform(own))
        rows = _rotated(sparse.hstack(blocks, format="csr"))
        reduce = [TruncatedSVD(min(_SVD_SIZE, len(rows)), random_state=0)] if lang == "en" else []
        model = make_pipeline(*reduce, LinearSVC(random_state=0)).fit(rows[train], labels[train])
        answers[~train] = model.predict(rows[~train])
    return answers


def _rotated(rows: sparse.csr_array) -> np.ndarray:
    """The same points in as many dimensions as there are rows.

    Neither the SVD nor the SVM depends on the axes, and the SVD of a million columns takes minutes for each fold.
    """
    columns = rows.astype(np.float32).tocsc()
    is_common = np.diff(columns.indptr) > 50
    rare, common = columns[:, ~is_common], columns[:, is_common]
    products = (rare @ rare.T).toarray().astype(float)
    for start in range(0, common.shape[1], 10_000):
        part = common[:, start : start + 10_000].toarray()
        products += part @ part.T
    return np.linalg.cholesky(products + 1e-5 * np.eye(len(products)))
