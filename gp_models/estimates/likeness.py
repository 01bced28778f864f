"""A test for distribution shift: does a group use the commonest tokens at the training authors' rates?

A different mix of labels also changes those rates, and must not count as a shift. So the group is compared with the
best-fitting mixture of the labels' rates.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from gp_models.core.author import Author
from gp_models.text.features.ngrams import NgramCounts, TermKeys, UncountedNgrams
from gp_models.text.features.normalize import join_posts, with_placeholders
from gp_models.text.features.sequences import split_tokens
from gp_models.training.stored_authors import StoredAuthors

_TOKENS = 300
_DRAWS = 200
_MOST_AUTHORS = 5000
_MOST_TOPICS = 300
# A topic is the set of authors who use one word. This range of the authors must use it.
_TOPIC_SHARES, _FEWEST_TOPIC_AUTHORS = (0.05, 0.3), 10
_SIGNIFICANCE = 0.01
# Caps the limit at the distance of another genre, which a few odd authors can reach in a small corpus.
_FARTHEST_TOPIC = 0.1
_AUTHORS_AT_ONCE = 5000
# With fewer authors, the sign-flip test cannot detect a shift of any size.
FEWEST_TESTED = 15
# A keyword is used by at least this part of a group, and by twice as many as chance would have it.
KEYWORD_SHARE, _FEWEST_KEYWORD_AUTHORS = 0.7, 10


def count_tokens(authors: Sequence[Author]) -> NgramCounts:
    documents = [with_placeholders(join_posts(author.posts), keep_hashtags=True) for author in authors]
    return UncountedNgrams(split_tokens(documents).lowercased(), 1, 1, "token:1").counted()


@dataclass(frozen=True)
class Shift:
    """`distance` is a chi-square distance, less what noise alone would give. `noise` is its standard error.

    `critical` is the distance past which it is significant.
    """

    distance: float
    noise: float
    critical: float

    @property
    def is_significant(self) -> bool:
        return self.distance > self.critical

    @property
    def certainty(self) -> float:
        """0 until the shift is significant, and rising to 1 over the next two standard errors."""
        return float(np.clip((self.distance - self.critical) / (2 * self.noise + 1e-300), 0, 1))


@dataclass(frozen=True)
class WordProfile:
    """The training authors' `rates` of the tokens in `keys`, per label. The last column is for all other tokens.

    `errors` are draws of those rates' sampling error. `limit` is the largest distance of any topic's authors within
    the training corpus. A group beyond it is unlike every part of that corpus.
    """

    keys: np.ndarray
    rates: np.ndarray
    errors: np.ndarray
    limit: float

    @classmethod
    def fit(cls, authors: StoredAuthors, targets: np.ndarray, labels: int, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        rows = np.sort(rng.permutation(len(authors))[:_MOST_AUTHORS])
        counts, targets = count_tokens([authors[row] for row in rows]), targets[rows]
        users = counts.document_frequencies()
        commonest = np.argsort(-counts.total_counts() * (users >= 2), kind="stable")[: min(_TOKENS, (users >= 2).sum())]
        keys = counts.keys[np.sort(commonest)]
        uses = _uses(counts, keys)
        rates, errors = np.zeros((labels, uses.shape[1])), np.zeros((labels, _DRAWS, uses.shape[1]), np.float32)
        for label in range(labels):
            label_uses = uses[np.flatnonzero(targets == label)]
            totals = label_uses.sum(axis=0, dtype=float)
            rates[label] = (totals + 1e-3) / (totals + 1e-3).sum()
            errors[label] = _flipped_deviations(label_uses, rates[label], rng) / max(1, totals.sum())

        fewest, most = max(_FEWEST_TOPIC_AUTHORS, _TOPIC_SHARES[0] * len(rows)), _TOPIC_SHARES[1] * len(rows)
        topics = np.sort(rng.permutation(np.flatnonzero((users >= fewest) & (users <= most)))[:_MOST_TOPICS])
        members, profile = sparse.csc_array(counts.select(TermKeys(counts.keys[topics]))), cls(keys, rates, errors, 0.0)
        topic_authors = np.split(members.indices, members.indptr[1:-1]) if len(topics) else []
        return cls(
            keys,
            rates,
            errors,
            max((profile.shift(uses[topic_rows]).distance for topic_rows in topic_authors), default=0.0),
        )

    @property
    def farthest_topic(self) -> float:
        return min(self.limit, _FARTHEST_TOPIC)

    def is_unlike(self, shift: Shift) -> bool:
        """Whether a group is surely farther off than any topic within the training corpus."""
        return shift.is_significant and shift.distance > self.farthest_topic

    def uses(self, counts: NgramCounts) -> sparse.csr_array:
        """[authors, tokens + 1]."""
        return _uses(counts, self.keys)

    def shift(self, uses: sparse.csr_array) -> Shift:
        """A sign-flip permutation test on the authors' deviations from the expected rates."""
        totals = uses.sum(axis=0, dtype=float)
        scale, observed = self.rates.mean(axis=0) ** -0.5, totals / totals.sum()
        directions = ((self.rates[1:] - self.rates[0]) * scale).T
        along = np.linalg.pinv(directions)
        shares = np.clip(along @ ((observed - self.rates[0]) * scale), 0, 1)
        shares = np.append(max(0, 1 - shares.sum()), shares)
        expected = shares @ self.rates / shares.sum()

        noise = _flipped_deviations(uses, expected, np.random.default_rng(0)) / totals.sum()
        gaps = np.vstack([observed - expected, noise + np.tensordot(shares, self.errors, 1)]) * scale
        squares = ((gaps - gaps @ along.T @ directions.T) ** 2).sum(axis=1)
        distances = squares - squares[1:].mean()
        return Shift(distances[0], distances[1:].std(), np.quantile(distances[1:], 1 - _SIGNIFICANCE, method="higher"))

    def keyword(self, users: Counter[str], lengths: np.ndarray) -> str | None:
        """A token that far more of the group's authors use than texts of these lengths would by chance."""
        common = [token for token, count in users.most_common() if count >= KEYWORD_SHARE * len(lengths)]
        if len(lengths) < _FEWEST_KEYWORD_AUTHORS or not common or not len(self.keys):
            return None
        rates = self.rates.max(axis=0)
        # A token that is not among the commonest is rarer than the last of them.
        rates[-1] = self.rates.mean(axis=0)[:-1].min()
        token_rates = rates[self.uses(count_tokens([Author("", posts=(token,)) for token in common])).argmax(axis=1)]
        by_chance = (1 - np.exp(-np.outer(token_rates, lengths))).sum(axis=1)
        return next((token for token, n in zip(common, by_chance, strict=True) if users[token] > 1.8 * n), None)


def _uses(counts: NgramCounts, keys: np.ndarray) -> sparse.csr_array:
    known, running = counts.select(TermKeys(keys)), np.append(0, np.cumsum(counts.counts, dtype=np.int64))
    others = running[counts.ends] - running[counts.starts] - known.sum(axis=1)
    return sparse.hstack([known, sparse.csr_array(others[:, None])], format="csr", dtype=np.float32)


def _flipped_deviations(uses: sparse.csr_array, rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[draws, tokens + 1]: the authors' deviations from these rates, summed with random signs."""
    sums = np.zeros((_DRAWS, uses.shape[1]))
    for start in range(0, uses.shape[0], _AUTHORS_AT_ONCE):
        part = uses[start : start + _AUTHORS_AT_ONCE].toarray()
        signs = rng.choice(np.array([-1, 1], np.float32), (_DRAWS, len(part)))
        sums += signs @ (part - np.outer(part.sum(axis=1), rates)).astype(np.float32)
    return sums
