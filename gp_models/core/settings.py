"""Settings are the fields of dataclasses. They are checked by their types, and parsed from text."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, TypeAdapter, ValidationError

from gp_models.errors import InputError

Configurable = TypeVar("Configurable")
_adapter: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


def setting_names(kind: type) -> list[str]:
    """Leaves out `random_state`, which is passed to each fit separately."""
    return [field.name for field in fields(kind) if field.name != "random_state"]


def build(kind: type[Configurable], settings: Mapping[str, Any]) -> Configurable:
    """A validated instance of the dataclass. Settings that it has no field for are ignored."""
    wanted = {name: settings[name] for name in (*setting_names(kind), "random_state") if name in settings}
    try:
        built = _adapter(kind).validate_python(wanted)
    except ValidationError as error:
        first = error.errors()[0]
        name, reason = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
        raise InputError(f"The setting {name} cannot be {wanted[name]!r}: {reason[0].lower()}{reason[1:]}.") from None
    for name, value in vars(built).items():
        if value == math.inf:
            raise InputError(f"The setting {name} cannot be infinite.")
    return built


def completed(kind: type, settings: Mapping[str, Any]) -> dict[str, Any]:
    """All of a dataclass's settings as JSON values: the given ones checked, and the defaults for the rest."""
    return _adapter(kind).dump_python(build(kind, settings), mode="json", exclude={"random_state"})


def _split_windows(value: object) -> object:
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
