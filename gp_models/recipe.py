"""A model's name and all its settings: what is checked before a run, searched by `tune` and saved."""

import difflib
import math
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, Literal, Self

from pydantic import TypeAdapter, ValidationError

from gp_models.errors import InputError
from gp_models.registry import MODELS, Model
from gp_models.stacking.fusion import RuleFusion
from gp_models.system.files import as_path

# The run supplies these.
_NOT_SETTINGS = ("random_state",)


@dataclass(frozen=True)
class Finishing:
    """What is made of the folds.

    The `final` model is the best fold's head, all the folds' heads, or one more, fitted on every author. With
    `keep_labels`, calibration changes the text's probabilities but never its label, nor what the rule reads.
    """

    final: Literal["best_fold", "average", "refit"] = "refit"
    fusion: Literal["learned", "rule"] = "learned"
    keep_labels: bool = False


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
            owners = [other for other in MODELS if any(key in _fields(part) for part in _parts(other).values())]
            if owners:
                hint = f"It belongs to {', '.join(owners)}: choose one with --model."
            raise InputError(f"The model {name} has no setting {key!r}. {hint}")
        return cls(name, settings)

    @property
    def model(self) -> Model:
        return MODELS[self.name]

    def settings_of(self, part: str) -> dict[str, Any]:
        own = _fields(_parts(self.name)[part])
        return {key: value for key, value in self.settings.items() if key in own}

    @property
    def text_settings(self) -> dict[str, Any]:
        """Those that text scores depend on. The others can change without any retraining."""
        return self.settings_of("extractor") | self.settings_of("head")

    def for_saving(self) -> Self:
        """With files and folders by name alone: a saved model travels to other people."""
        paths = {key: self.settings.get(key) for key in ("vectors", "encoder")}
        names = {key: as_path(path).name for key, path in paths.items() if path and as_path(path).exists()}
        if paths["vectors"]:
            names["vectors"] = as_path(paths["vectors"]).name
        return replace(self, settings=self.settings | names)

    def extractor(self, lang: str | None = None) -> Any:
        return _build(_parts(self.name)["extractor"], self.settings | ({"lang": lang} if lang else {}))

    def head(self, seed: int) -> Any:
        return _build(_parts(self.name)["head"], {**self.settings, "random_state": seed})

    def rule(self) -> RuleFusion:
        return _build(RuleFusion, self.settings)

    def estimator(self, seed: int) -> Any:
        from sklearn.pipeline import Pipeline

        from gp_models.estimator import StackedClassifier

        if self.model.stacked:
            return StackedClassifier(self.extractor(), self.head(seed), self.model.copies, random_state=seed)
        return Pipeline([("extractor", self.extractor()), ("head", self.head(seed))])


@cache
def _parts(name: str) -> dict[str, Any]:
    extractor, head = map(pkgutil.resolve_name, (MODELS[name].extractor, MODELS[name].head))
    return {"extractor": extractor, "head": head, "rule": RuleFusion, "finishing": Finishing}


def _fields(part: Any) -> set[str]:
    return {field.name for field in fields(part)}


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
