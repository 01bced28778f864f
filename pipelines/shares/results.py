"""`prevalence`'s result, as `--json` prints it. docs/prevalence.md explains each part."""

from typing import TypedDict

from gp_models.estimates.estimate import Method, Status


class Share(TypedDict):
    estimate: float
    low: float
    high: float


class AuthorCounts(TypedDict):
    undetermined: int
    labelled: int
    uncoded: int
    in_training: int


class GroupShares(AuthorCounts):
    group: str
    authors: int
    status: Status
    method: Method | None
    reason: str | None
    shares: dict[str, Share] | None


class Difference(TypedDict):
    group: str
    versus: str
    shares: dict[str, Share]


class PrevalenceResult(TypedDict):
    model: str
    task: str
    by: str | None
    languages: list[str]
    labels: list[str]
    sample: dict[str, int] | None
    overall: GroupShares
    groups: list[GroupShares]
    differences: list[Difference]
    problems: list[str]
    methods: str
    files: list[str]
