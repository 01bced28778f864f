"""A model's name and all its settings: what is checked before a run, searched by `tune` and saved."""

import difflib
import math
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, Literal, Self

from pydantic import TypeAdapter, ValidationError
from sklearn.pipeline import Pipeline

from gp_models.errors import InputError
from gp_models.files import as_path
from gp_models.fusion import RuleFusion
from gp_models.registry import MODELS

# The run supplies these.
_NOT_SETTINGS = ("random_state",)


@dataclass(frozen=True)
class Saving:
    """The saved model: the best fold's head, all the folds' heads, or one more, fitted on every author."""

    final: Literal["best_fold", "average", "refit"] = "refit"


@dataclass(frozen=True)
class Recipe:
    """`settings` is flat, complete and JSON. Each key belongs to the part that has a field of that name."""

    name: str
    settings: dict[str, Any]

    @classmethod
    def configure(cls, name: str, overrides: Mapping[str, Any] | None = None) -> Self:
        if name not in MODELS:
            raise InputError(f"There is no model {name!r}. Choose one of: {', '.join(MODELS)}.")
        wanted = {**MODELS[name].settings, **(overrides or {})}
        settings: dict[str, Any] = {}
        for part in _parts(name).values():
            checked = _adapter(part).dump_python(_build(part, wanted), mode="json")
            settings |= {key: value for key, value in checked.items() if key not in _NOT_SETTINGS}
        for key in sorted(wanted.keys() - settings.keys()):
            close = difflib.get_close_matches(key, settings, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"Its settings are: {', '.join(settings)}."
            raise InputError(f"The model {name} has no setting {key!r}. {hint}")
        return cls(name, settings)

    @property
    def is_quick(self) -> bool:
        return MODELS[self.name].quick

    def settings_of(self, part: str) -> dict[str, Any]:
        own = {field.name for field in fields(_parts(self.name)[part])}
        return {key: value for key, value in self.settings.items() if key in own}

    @property
    def text_settings(self) -> dict[str, Any]:
        """Those that text scores depend on. The others can change without any retraining."""
        return self.settings_of("extractor") | self.settings_of("head")

    def for_saving(self) -> Self:
        """Without the folder of the word vectors: a saved model has its rows, and travels to other people."""
        vectors = self.settings.get("vectors")
        return replace(self, settings=self.settings | ({"vectors": as_path(vectors).name} if vectors else {}))

    def extractor(self) -> Any:
        return _build(_parts(self.name)["extractor"], self.settings)

    def head(self, seed: int) -> Any:
        return _build(_parts(self.name)["head"], {**self.settings, "random_state": seed})

    def fusion(self) -> RuleFusion:
        return _build(RuleFusion, self.settings)

    def estimator(self, seed: int) -> Pipeline:
        return Pipeline([("extractor", self.extractor()), ("head", self.head(seed))])


@cache
def _parts(name: str) -> dict[str, Any]:
    extractor, head = map(pkgutil.resolve_name, (MODELS[name].extractor, MODELS[name].head))
    return {"extractor": extractor, "head": head, "fusion": RuleFusion, "saving": Saving}


_adapter = cache(TypeAdapter)


def _build(part: Any, settings: Mapping[str, Any]) -> Any:
    own = {field.name: settings[field.name] for field in fields(part) if field.name in settings}
    try:
        built = _adapter(part).validate_python(own)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        key = str(first["loc"][0])
        raise InputError(f"The setting {key} cannot be {own[key]!r}: {reason[0].lower()}{reason[1:]}.") from None
    for key, value in vars(built).items():
        if value == math.inf:
            raise InputError(f"The setting {key} cannot be infinite.")
    return built
