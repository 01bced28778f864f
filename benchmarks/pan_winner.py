"""The peer: the recipe with which Daneshvar and Inkpen won PAN 2018 on text, as one would write it in scikit-learn."""

import re
from collections.abc import Sequence

import numpy as np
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
    from scipy import sparse

    counts = [CountVectorizer(min_df=2, **each).fit_transform(documents) for each in _analyzers(lang)]
    answers = np.empty_like(labels)
    for fold in np.unique(folds):
        train, blocks = folds != fold, []
        for own in counts:
            own = own[:, own[train].getnnz(axis=0) >= 2]
            blocks.append(TfidfTransformer(sublinear_tf=True).fit(own[train]).transform(own))
        rows = sparse.hstack(blocks, format="csr")
        reduce = [TruncatedSVD(_SVD_SIZE, random_state=0)] if lang == "en" else []
        model = make_pipeline(*reduce, LinearSVC(random_state=0)).fit(rows[train], labels[train])
        answers[~train] = model.predict(rows[~train])
    return answers
