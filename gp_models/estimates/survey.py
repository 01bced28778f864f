"""Shares without a labelled sample. The method depends on how much a group's text differs from the training text."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from gp_models.core.author import Author
from gp_models.core.batches import author_batches
from gp_models.estimates.adjusted import AdjustedCount, Scores, adjusted_count, mean_probability
from gp_models.estimates.estimate import ASK_FOR_LABELS, NAME_THE_RUN, Estimate
from gp_models.estimates.likeness import FEWEST_TESTED, KEYWORD_SHARE, WordProfile, count_tokens
from gp_models.estimates.pieces import PieceLength
from gp_models.estimates.training_summary import TrainingSummary
from gp_models.per_language import TextScores
from gp_models.stacking.stack import Stack
from gp_models.text.features.ngrams import NgramCounts

# Below this share of all tokens, a keyword in every post is only a topic: the posts are long.
_FILTERED_RATE = 0.005
# Past this many, the test's noise is that of the training corpus's rates.
_MOST_TESTED = 50_000
# In standard errors.
_WORST_FIT = 3.0
# A refit's scores spread somewhat wider than the folds'. The spread is tested only to detect training authors, so the
# limit is looser where they have already been removed.
_WORST_SPREAD_OF_UNSEEN = 6.0
_WIDEST_USEFUL = 0.9


@dataclass
class _Tokens:
    """How many of a group's authors use each widespread token, and how often. Rarer tokens are dropped as they come."""

    users: Counter[str] = field(default_factory=Counter)
    uses: Counter[str] = field(default_factory=Counter)
    authors: int = 0

    @classmethod
    def of(cls, counts: NgramCounts) -> Self:
        users = counts.document_frequencies()
        columns = np.flatnonzero(users >= KEYWORD_SHARE / 3 * len(counts))
        terms = counts.terms(columns).to_pylist()
        by_term = (
            Counter(dict(zip(terms, sums[columns].tolist(), strict=True))) for sums in (users, counts.total_counts())
        )
        return cls(next(by_term), next(by_term), len(counts))

    def add(self, other: "_Tokens") -> None:
        self.authors += other.authors
        users, uses = self.users + other.users, self.uses + other.uses
        self.users = Counter({term: n for term, n in users.items() if n >= KEYWORD_SHARE / 3 * self.authors})
        self.uses = Counter({term: uses[term] for term in self.users})


@dataclass(frozen=True)
class SurveyedBatch:
    """What is kept of a batch of authors. Only those who are `usable` are in the rest, numbered from 0.

    `pieces` has each piece's author, probabilities, letters and posts, and `authors` their hashes, posts and tokens.
    """

    usable: np.ndarray
    pieces: tuple[np.ndarray, ...]
    authors: tuple[np.ndarray, ...]
    uses: sparse.csr_array
    tokens: dict[Hashable, _Tokens]


@dataclass(frozen=True)
class BatchReader:
    """The costly half of a survey, which needs only the model and so can run anywhere. `score` runs it on a batch."""

    piece_length: PieceLength
    words: WordProfile
    score: Callable[[Sequence[Author]], TextScores]

    def __call__(self, authors: Sequence[Author], groups: Sequence[Sequence[Hashable]]) -> SurveyedBatch:
        """`groups` are those of each author."""
        cut = [self.piece_length.cut(author) for author in authors]
        pieces = [piece for feed in cut for piece in feed]
        scored = [self.score(batch) for batch in author_batches(pieces)]
        probabilities = np.concatenate([batch.probabilities for batch in scored])
        letters = np.concatenate([batch.lengths for batch in scored])
        posts, has_letters = np.array([len(piece.posts) for piece in pieces]), letters > 0
        usable, owners = np.unique(np.repeat(range(len(cut)), list(map(len, cut)))[has_letters], return_inverse=True)
        authors, rows_by_group = [authors[row] for row in usable], defaultdict(list)
        for number, row in enumerate(usable):
            for group in groups[row]:
                rows_by_group[group].append(number)
        counts, hashes = count_tokens(authors), np.frombuffer(b"".join(map(_text_hash, authors)), np.uint64)
        uses = self.words.uses(counts)
        return SurveyedBatch(
            usable,
            (owners, probabilities[has_letters], letters[has_letters], posts[has_letters]),
            (hashes, np.array([len(author.posts) for author in authors], int), uses.sum(axis=1)),
            uses,
            {group: _Tokens.of(counts[np.array(rows)]) for group, rows in rows_by_group.items()},
        )


class TextSurvey:
    """Estimates shares among one language's authors, who are added in batches. It keeps their scores, and no text.

    Authors are numbered as they are added. `score` runs the model on a batch.
    `are_unseen` says that the caller has removed the training authors.
    """

    def __init__(
        self,
        stack: Stack,
        training: TrainingSummary,
        score: Callable[[Sequence[Author]], TextScores],
        seed: int,
        are_unseen: bool = False,
    ) -> None:
        self._worst_spread = _WORST_SPREAD_OF_UNSEEN if are_unseen else _WORST_FIT
        self._stack, self._seed, self._size = stack, seed, 0
        self._reference, self._words = training.reference, training.words
        self.reader = BatchReader(PieceLength.of(training.reference, stack), training.words, score)
        self._piece_batches: list[tuple[np.ndarray, ...]] = []
        self._author_batches: list[tuple[np.ndarray, ...]] = []
        self._use_batches: list[sparse.csr_array] = []
        self._tokens: dict[Hashable, _Tokens] = defaultdict(_Tokens)

    def add(self, batch: SurveyedBatch) -> np.ndarray:
        """Takes what `reader` made, and returns the numbers of its usable authors."""
        first, self._size = self._size, self._size + len(batch.usable)
        self._piece_batches.append((first + batch.pieces[0], *batch.pieces[1:]))
        self._author_batches.append(batch.authors)
        self._use_batches.append(batch.uses)
        for group, tokens in batch.tokens.items():
            self._tokens[group].add(tokens)
        return np.arange(first, self._size)

    @cached_property
    def _pieces(self) -> tuple[np.ndarray, ...]:
        return tuple(map(np.concatenate, zip(*self._piece_batches, strict=True)))

    @cached_property
    def _authors(self) -> tuple[np.ndarray, ...]:
        return tuple(map(np.concatenate, zip(*self._author_batches, strict=True)))

    @cached_property
    def _uses(self) -> sparse.csr_array:
        batches, self._use_batches = self._use_batches, []
        return sparse.vstack(batches, format="csr")

    def scores(self, members: np.ndarray) -> Scores:
        """Of the authors with these numbers, once all have been added."""
        owners, probabilities, letters, posts = self._pieces
        starts, ends = np.searchsorted(owners, members), np.searchsorted(owners, members, side="right")
        authors = np.repeat(np.arange(len(members)), ends - starts)
        rows = np.arange(len(authors)) + (ends - np.cumsum(ends - starts))[authors]
        same_text_counts = np.unique(self._authors[0][members], return_counts=True)[1]
        sizes = self._reference.sizes_of(posts[rows], letters[rows])
        return Scores(probabilities[rows], sizes, authors, len(members) ** 2 / (same_text_counts**2).sum())

    def estimate(
        self, group: Hashable, members: np.ndarray, overall: Estimate | None, rng: np.random.Generator
    ) -> Estimate:
        """`members` are the numbers of the group's authors. `overall` is the estimate of the whole corpus."""
        if len(members) < FEWEST_TESTED:
            return Estimate.withheld(
                f"It takes {FEWEST_TESTED} authors with text to test whether the model suits them."
            )
        profile, (hashes, posts, lengths) = self._words, self._authors
        # In the order of their hashes, so that the order of a corpus's rows does not change the test's draws.
        uses, tokens = self._uses[members[np.argsort(hashes[members])[:_MOST_TESTED]]], self._tokens[group]
        shift, keyword = profile.shift(uses), profile.keyword(tokens.users, lengths[members])
        if keyword and tokens.uses[keyword] >= max(
            KEYWORD_SHARE * posts[members].sum(), _FILTERED_RATE * lengths[members].sum()
        ):
            return Estimate.withheld(
                f"Nearly every post holds {keyword!r}, and the model would take that topic for a label. Use all of "
                "these authors' posts, and not only those that match. Or:"
            )
        if profile.is_unlike(shift):
            return Estimate.withheld(
                f"These authors write unlike any part of the training corpus (distance {shift.distance:.3f}, where "
                f"the limit is {profile.farthest_topic:.3f}), so the model's error rates do not carry over."
            )
        if overall and not overall.shares and shift.distance + 2 * shift.noise > profile.farthest_topic:
            return Estimate.withheld(
                "The whole corpus's estimate is withheld, and this group is not clearly a safer case."
            )

        scores, prior = self.scores(members), self._stack.prior
        if not self._reference.authors_by_label.all():
            return Estimate.withheld("No training author of one of the labels had usable text.")
        count = adjusted_count(self._reference, scores, prior, self._seed, rng)
        if why := _why_unfit(count, self._worst_spread):
            return Estimate.withheld(why)
        caveats = self._caveats(count)
        if not (keyword or shift.is_significant):
            return Estimate("adjusted count", count.shares, " ".join(caveats) or None)
        population = overall.shares.estimate if overall and overall.shares and overall.status == "ok" else prior
        # The estimate moves only as the shift becomes certain, since one random group in a hundred fails the test.
        shares = count.shares.spanning(
            mean_probability(scores, prior, population, rng), 0.5 if keyword else 0.5 * shift.certainty
        )
        doubt = "These authors write somewhat unlike the training corpus"
        if keyword:
            doubt = f"Nearly all of these authors use {keyword!r}"
        reasons = [f"{doubt}, so the interval spans the adjusted count and the mean probability.", *caveats]
        return Estimate("adjusted count and mean probability", shares, " ".join(reasons))

    def _caveats(self, count: AdjustedCount) -> list[str]:
        caveats = []
        if rare := ", ".join(self._stack.classes[self._reference.rare_labels]):
            caveats.append(f"Too few training authors are {rare} to estimate that share, which is left at theirs.")
        low, high = count.shares.interval
        if (high - low).min() > _WIDEST_USEFUL:
            caveats.append(
                f"The model can hardly tell its labels apart on such texts, so this says very little. {ASK_FOR_LABELS}"
            )
        return caveats


def _why_unfit(count: AdjustedCount, worst_spread: float) -> str | None:
    if count.p_no_skill >= 0.5:
        return "The model cannot tell its labels apart on texts of this length."
    if count.mean_misfit > _WORST_FIT or count.spread_misfit > worst_spread:
        return f"These authors' scores are unlike those of any mix of authors whom the model never saw. {NAME_THE_RUN}"
    return None


def _text_hash(author: Author) -> bytes:
    return hashlib.blake2b("\n".join(author.posts).encode(errors="replace"), digest_size=8).digest()
