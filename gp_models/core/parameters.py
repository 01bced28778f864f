"""Types of settings. They are checked, and parsed from text, when a model is configured by name."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt


def _split_windows(value: Any) -> Any:
    return re.split(r"[-, ]+", str(value)) if isinstance(value, str | int) else value


def parse_feature_type(name: str) -> tuple[str, int, int]:
    """`char:1-5` -> ("char", 1, 5)."""
    match = re.fullmatch(r"(token|char|lower):([1-9]\d?)(?:-([1-9]\d?))?", name)
    if not match or int(match[2]) > int(match[3] or match[2]):
        raise ValueError("expected n-grams such as token:1, char:1-5, lower:4 or token:1-2+char:3")
    return match[1], int(match[2]), int(match[3] or match[2])


def _check_feature_types(names: str) -> str:
    for name in names.split("+"):
        parse_feature_type(name)
    return names


Share = Annotated[float, Field(ge=0, le=1)]
ShareBelowOne = Annotated[float, Field(ge=0, lt=1)]
Windows = Annotated[tuple[PositiveInt, ...], BeforeValidator(_split_windows), Field(min_length=1)]
FeatureTypes = Annotated[str, AfterValidator(_check_feature_types)]
