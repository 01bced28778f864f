"""Search spaces as YAML, and their one loader."""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

Value = bool | int | float | str | None


class SpaceError(ValueError):
    """The message names the entry and the fix."""


class Range(BaseModel):
    """Whole numbers if both ends are written as such, and real numbers otherwise."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        if not self.low < self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 on a log scale")
        return self

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)


Space = Mapping[str, Range | list[Value]]


def built_in_spaces() -> dict[str, str]:
    """Name -> YAML."""
    entries = sorted(files(__name__).iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".yaml"): file.read_text("utf-8") for file in entries if file.name.endswith(".yaml")}


def parse_space(content: str | bytes) -> Space:
    """Each setting maps to a list of choices, to `{low, high, log}`, or to one fixed value."""
    try:
        entries = yaml.safe_load(content)
    except yaml.YAMLError as error:
        raise SpaceError(f"it is not valid YAML: {error}") from None
    if not isinstance(entries, dict) or not entries:
        raise SpaceError("expected lines such as `dropout: {low: 0.1, high: 0.6}` or `char_windows: [2-3, 3-4]`")
    return {str(name): _dimension(name, entry) for name, entry in entries.items()}


def _dimension(name: str, entry: Any) -> Range | list[Value]:
    if isinstance(entry, dict):
        try:
            return Range.model_validate(entry)
        except ValidationError as error:
            raise SpaceError(f"{name} needs numbers for low and high: {error.errors()[0]['msg']}") from None
    # Optuna wants plain values as choices, so the windows [2, 3] become "2-3".
    choices = entry if isinstance(entry, list) else [entry]
    plain = ["-".join(map(str, choice)) if isinstance(choice, list) else choice for choice in choices]
    if not plain or not all(isinstance(choice, Value) for choice in plain):
        raise SpaceError(f"{name} needs a list of one or more numbers or texts")
    return list(dict.fromkeys(plain))
