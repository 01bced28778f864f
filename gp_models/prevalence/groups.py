"""A group's shares, by the method that its likeness to the training authors allows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gp_models.author import Author
from gp_models.language_model import LanguageModel
from gp_models.prevalence.shares import Shares, from_labelled_sample, mean_probability
from gp_models.prevalence.shift import KEYWORD_SHARE, count_tokens
from gp_models.text.ngrams import NgramCounts

Status = Literal["ok", "widened", "withheld"]
# Below this share of all tokens, a keyword in every post is only a topic: the posts are long.
_FILTERED_RATE = 0.005
# Of the sample's mean probability from the group's. Chance passes it in one group of five thousand.
_NOT_RANDOM_Z = 3.7
# With fewer, flipping signs cannot show a shift, however large it is.
_FEWEST_AUTHORS = 15
_ASK = "Label a random sample (`gender-profiler sample`), and pass it with --labels."


@dataclass(frozen=True)
class Estimate:
    """`reason` is for any status but "ok"."""

    status: Status
    method: str | None
    shares: Shares | None
    reason: str | None = None

    @classmethod
    def withheld(cls, why: str) -> "Estimate":
        return cls("withheld", None, None, f"{why} {_ASK}")

    def in_columns(self, own: Sequence[str], labels: Sequence[str]) -> "Estimate":
        return replace(self, shares=self.shares and self.shares.in_columns(own, labels))


@dataclass
class _Tokens:
    """The authors and the uses of a group's most widespread tokens. The rest are dropped batch by batch."""

    users: Counter[str] = field(default_factory=Counter)
    uses: Counter[str] = field(default_factory=Counter)
    authors: int = 0

    def add(self, counts: NgramCounts) -> None:
        users, self.authors = counts.document_frequencies(), self.authors + len(counts)
        columns = np.flatnonzero(users >= KEYWORD_SHARE / 3 * len(counts))
        terms = counts.terms(columns).to_pylist()
        self.users.update(dict(zip(terms, users[columns].tolist(), strict=True)))
        self.uses.update(dict(zip(terms, counts.total_counts()[columns].tolist(), strict=True)))
        self.users = Counter({term: n for term, n in self.users.items() if n >= KEYWORD_SHARE / 3 * self.authors})
        self.uses = Counter({term: self.uses[term] for term in self.users})


class TextSurvey:
    """One language's authors with usable text, taken in batches. It keeps their scores and counts, and no text."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self._size = model, 0
        self._batches: list[tuple[np.ndarray, ...]] = []
        self._rows: dict[object, list[int]] = {}
        self._tokens: dict[object, _Tokens] = {}

    def add(
        self,
        authors: Sequence[Author],
        probabilities: np.ndarray,
        lengths: np.ndarray,
        groups: Mapping[object, np.ndarray],
    ) -> None:
        """`groups` gives each group's rows among these authors."""
        counts = count_tokens(authors)
        uses = self.model.level.profile.uses(counts) if self.model.level else np.empty((len(authors), 0))
        posts = np.array([len(author.posts) for author in authors])
        self._batches.append((probabilities, lengths, posts, uses))
        for group, rows in groups.items():
            self._rows.setdefault(group, []).extend((rows + self._size).tolist())
            self._tokens.setdefault(group, _Tokens()).add(counts[rows])
        self._size += len(authors)

    def size(self, group: object) -> int:
        return len(self._rows.get(group, ()))

    def estimate(self, group: object, parent: Estimate | None, seed: int) -> Estimate:
        """`parent` is the estimate of the corpus that the group is part of."""
        if (level := self.model.level) is None:
            return Estimate.withheld("This model was saved without its error rates: train it again.")
        if self.size(group) < _FEWEST_AUTHORS:
            return Estimate.withheld(
                f"It takes {_FEWEST_AUTHORS} authors with text to test whether the model suits them."
            )
        if len(self._batches) > 1:
            self._batches = [tuple(map(np.concatenate, zip(*self._batches, strict=True)))]
        probabilities, lengths, posts, uses = (own[self._rows[group]] for own in self._batches[0])
        shift, tokens = level.profile.shift(uses), self._tokens[group]
        keyword = level.profile.keyword(tokens.users, uses.sum(axis=1))
        if keyword and tokens.uses[keyword] >= max(KEYWORD_SHARE * posts.sum(), _FILTERED_RATE * uses.sum()):
            return Estimate.withheld(
                f"Nearly every post holds {keyword!r}, and the model would read that topic as gender. Use all of "
                "these authors' posts, and not only those that match. Or:"
            )
        if shift.is_significant and shift.distance > level.profile.limit:
            return Estimate.withheld(
                f"These authors write unlike any part of the training corpus (distance {shift.distance:.3f}, where "
                f"its own topics reach {level.profile.limit:.3f}), so the model's error rates do not carry over."
            )
        if parent and not parent.shares and shift.distance + 2 * shift.noise > level.profile.limit:
            return Estimate.withheld(
                "The whole corpus's estimate is withheld, and this group is not clearly a safer case."
            )
        sizes = level.reference.sizes_of(posts, lengths)
        adjusted = level.reference.adjusted_count(probabilities, sizes, self.model.prior, seed)
        if adjusted is None:
            return Estimate.withheld("The model cannot tell its labels apart on texts of this length.")
        rare = ", ".join(self.model.classes[level.reference.rare_labels(self.model.prior)])
        note = f"Too few training authors are {rare} to estimate that share, which is left at theirs." if rare else None
        doubts = {
            f"Nearly all of these authors use {keyword!r}": keyword,
            "These authors write somewhat unlike the training corpus": shift.is_significant,
            "These texts are longer than the training corpus's": np.median(sizes) > 2 * level.reference.sizes.max(),
        }
        if not (doubt := next((text for text, holds in doubts.items() if holds), None)):
            return Estimate("widened" if note else "ok", "adjusted count", adjusted, note)
        population = parent.shares.estimate if parent and parent.shares and parent.status == "ok" else self.model.prior
        plain = mean_probability(probabilities, self.model.prior, population, seed)
        reason = f"{doubt}, so the interval spans the adjusted count and the mean probability. {note or ''}".strip()
        return Estimate("widened", "adjusted count and mean probability", adjusted.spanning(plain), reason)


def from_parts(parts: Sequence[tuple[Estimate, int]], undetermined: int, labels: int) -> Estimate:
    """Of a group's languages, with their sizes. Authors without an estimate might have any label."""
    known = [(estimate, size) for estimate, size in parts if estimate.shares]
    unknown = undetermined + sum(size for estimate, size in parts if not estimate.shares)
    if unknown >= sum(size for _, size in known):
        refused = [estimate for estimate, _ in sorted(parts, key=lambda part: -part[1]) if not estimate.shares]
        return refused[0] if refused else Estimate.withheld("Half or more of these authors have no usable text.")
    shares = [*(estimate.shares for estimate, _ in known if estimate.shares), Shares.unknown(labels)]
    pooled = Shares.pooled(shares, [*(size for _, size in known), unknown])
    doubtful = next((estimate for estimate, _ in known if estimate.reason), None)
    reasons = [doubtful.reason or ""] if doubtful else []
    if unknown > undetermined:
        reasons.append(
            f"{unknown - undetermined} authors' language had to be withheld: the interval allows them any label."
        )
    return Estimate("widened" if reasons else "ok", (doubtful or known[0][0]).method, pooled, " ".join(reasons) or None)


def from_sample(probabilities: np.ndarray, targets: np.ndarray, seed: int) -> Estimate:
    """`targets` is -1 for authors outside the labelled sample."""
    sampled = targets >= 0
    if not sampled.any():
        return Estimate("withheld", None, None, "None of these authors is in the labelled sample. Draw a larger one.")
    error = probabilities.std(axis=0) * np.sqrt((1 - sampled.mean()) / sampled.sum())
    if (np.abs(probabilities[sampled].mean(axis=0) - probabilities.mean(axis=0)) > _NOT_RANDOM_Z * error + 1e-9).any():
        return Estimate.withheld("The labelled authors differ from the others by more than a random sample would.")
    return Estimate("ok", "labelled sample", from_labelled_sample(probabilities, targets, seed))
