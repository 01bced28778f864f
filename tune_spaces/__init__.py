"""Search spaces and studies as YAML, and their one loader."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable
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


@dataclass(frozen=True)
class Grid:
    """Every combination of the choices is tried. One grid makes one chart."""

    title: str
    choices: dict[str, list[Value]]


def built_in_spaces() -> dict[str, str]:
    """Name -> YAML."""
    return _yaml_files(files(__name__))


def built_in_studies() -> dict[str, str]:
    return _yaml_files(files(__name__) / "studies")


def parse_space(content: str | bytes) -> Space:
    """Each setting maps to a list of choices, to `{low, high, log}`, or to one fixed value."""
    return _space(_parse_yaml(content))


def parse_study(content: str | bytes) -> list[Grid]:
    """One grid or a list of them. An entry `include: NAME` stands for the grids of a built-in study."""
    entries, grids = _parse_yaml(content), []
    for entry in entries if isinstance(entries, list) and entries else [entries]:
        space = _space(entry)
        if "include" in space:
            if entry["include"] not in list(built_in_studies()) or len(space) > 1:
                raise SpaceError(f"include stands alone in its entry, with one of: {', '.join(built_in_studies())}")
            grids += parse_study(built_in_studies()[entry["include"]])
            continue
        choices = {name: dimension for name, dimension in space.items() if isinstance(dimension, list)}
        if len(choices) < len(space) or "model" not in choices:
            raise SpaceError("a grid has lists and no ranges, such as `model: [nbm, svm]` and `features: [char:4]`")
        grids.append(Grid(str(choices.pop("title", ["Study"])[0]), choices))
    return grids


def _yaml_files(folder: Traversable) -> dict[str, str]:
    entries = sorted((file for file in folder.iterdir() if file.name.endswith(".yaml")), key=lambda file: file.name)
    return {file.name.removesuffix(".yaml"): file.read_text("utf-8") for file in entries}


def _parse_yaml(content: str | bytes) -> Any:
    try:
        return yaml.safe_load(content)
    except yaml.YAMLError as error:
        raise SpaceError(f"it is not valid YAML: {error}") from None


def _space(entries: Any) -> Space:
    if not isinstance(entries, dict) or not entries:
        raise SpaceError("expected lines such as `features: [char:3, char:4]` or `dropout: {low: 0.1, high: 0.6}`")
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
