"""A YAML space bound to a model: which settings need training, and which are only thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import product
from typing import Any, Self

from gp_models.errors import InputError
from gp_models.recipe import Recipe
from gp_models.registry import DEFAULT_TUNED_MODEL
from gp_models.stacking.rule import RuleFusion
from gp_models.system.files import PathLike, as_path
from tune_spaces import Range, Space, SpaceError, Value, built_in_spaces, parse_space

_THRESHOLDS = {"fusion", *(field.name for field in fields(RuleFusion))}


@dataclass(frozen=True)
class SearchSpace:
    """`pinned` holds the settings that the user fixed, which are not searched."""

    model: str
    pinned: dict[str, Any]
    text: Space
    thresholds: Space

    @classmethod
    def load(cls, name_or_file: PathLike, model: str | None, pinned: Mapping[str, Any]) -> Self:
        """Without a `model`, the space may list several. The space "default" is the one that suits the model."""
        if name_or_file == "default" and model:
            name_or_file = Recipe.configure(model).space
        content = read_yaml(name_or_file, built_in_spaces(), "--space")
        try:
            fixed = {*pinned, "model"} if model else set(pinned)
            free = {name: dimension for name, dimension in parse_space(content).items() if name not in fixed}
            models = list(map(str, _examples(free.get("model", [model or DEFAULT_TUNED_MODEL]))))
            space = cls(
                models[0],
                dict(pinned),
                {name: dimension for name, dimension in free.items() if name not in _THRESHOLDS},
                {name: dimension for name, dimension in free.items() if name in _THRESHOLDS},
            )
            # A mistake should show now, and not in the thirtieth trial.
            for model_name, (name, dimension) in product(models, free.items()):
                for value in _examples(dimension):
                    space.recipe({"model": model_name, name: value})
        except (SpaceError, InputError) as error:
            raise InputError(f"Cannot search the space {name_or_file}: {error}") from None
        return space

    def recipe(self, choice: Mapping[str, Any]) -> Recipe:
        settings = {**choice, **self.pinned}
        return Recipe.configure(str(settings.pop("model", self.model)), settings)

    def defaults_in(self, space: Space) -> dict[str, Any] | None:
        """The model's own settings as a point of `space`, if they are one."""
        defaults, point = self.recipe({}), {}
        for name, dimension in space.items():
            default = defaults.settings.get(name)
            if isinstance(dimension, Range):
                is_inside = isinstance(default, int | float) and dimension.low <= default <= dimension.high
                matches = [default] if is_inside else []
            else:
                matches = [choice for choice in dimension if self.recipe({name: choice}) == defaults]
            if not matches:
                return None
            point[name] = matches[0]
        return point


def read_yaml(name_or_file: PathLike, built_in: Mapping[str, str], option: str) -> str | bytes:
    if str(name_or_file) in built_in:
        return built_in[str(name_or_file)]
    if not as_path(name_or_file).is_file():
        raise InputError(
            f"There is no file {name_or_file}. {option} takes a YAML file, or one of: {', '.join(built_in)}."
        )
    return as_path(name_or_file).read_bytes()


def distributions(space: Space) -> dict[str, Any]:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    def convert(dimension: Range | list[Value]) -> Any:
        if isinstance(dimension, list):
            return CategoricalDistribution(dimension)
        kind: Any = IntDistribution if dimension.is_whole else FloatDistribution
        return kind(dimension.low, dimension.high, log=dimension.log)

    return {name: convert(dimension) for name, dimension in space.items()}


def _examples(dimension: Range | list[Value]) -> Sequence[Value]:
    if isinstance(dimension, list):
        return dimension
    between = [] if dimension.is_whole else [dimension.low + (dimension.high - dimension.low) * 0.3183]
    return [dimension.low, dimension.high, *between]
