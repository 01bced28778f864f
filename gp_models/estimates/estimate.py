"""A group's estimate with its status, and the pooling of estimates for parts of a group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from gp_models.estimates.shares import Shares

Status = Literal["ok", "widened", "withheld"]
Method = Literal["adjusted count", "adjusted count and mean probability", "labelled sample", "training labels"]
ASK_FOR_LABELS = "Label a random sample (`gender-profiler label` or `sample`), and pass it with --labels."
NAME_THE_RUN = "If some of them trained the model, name its whole run folder, which knows them. Or:"


def status_of(has_shares: bool, reason: str | None) -> Status:
    if not has_shares:
        return "withheld"
    return "widened" if reason else "ok"


@dataclass(frozen=True)
class Estimate:
    """A withheld one has no `shares`. With shares, a `reason` says why the interval was widened."""

    method: Method | None
    shares: Shares | None
    reason: str | None = None

    @classmethod
    def withheld(cls, why: str, fix: str = ASK_FOR_LABELS) -> Self:
        return cls(None, None, f"{why} {fix}")

    @property
    def status(self) -> Status:
        return status_of(self.shares is not None, self.reason)

    def in_columns(self, known: Sequence[str], labels: Sequence[str]) -> Self:
        return replace(self, shares=self.shares and self.shares.in_columns(known, labels))


def from_parts(parts: Sequence[tuple[Estimate, int]], undetermined: int, labels: int) -> Estimate:
    """Pools the estimates for a group's parts, weighted by size. The parts are its languages and its training authors.

    The interval allows any label for authors without an estimate.
    """
    parts = sorted(parts, key=lambda part: -part[1])
    given = [(estimate, size) for estimate, size in parts if estimate.shares]
    refused = [(estimate, size) for estimate, size in parts if not estimate.shares]
    withheld = sum(size for _, size in refused)
    if undetermined + withheld >= sum(size for _, size in given):
        if withheld >= undetermined:
            return refused[0][0]
        return Estimate.withheld("Half or more of these authors have no usable text, or none in a known language.")
    shares = [*(estimate.shares for estimate, _ in given if estimate.shares), Shares.unknown(labels)]
    pooled = Shares.pooled(shares, [*(size for _, size in given), undetermined + withheld])
    # Report the method of the least certain part.
    leading = max((estimate for estimate, _ in given), key=lambda e: (bool(e.reason), e.method != "training labels"))
    reasons = [leading.reason] if leading.reason else []
    if refused:
        reasons.append(f"The interval allows any label for {withheld:,} of these authors. {refused[0][0].reason}")
    return Estimate(leading.method, pooled, " ".join(reasons) or None)
