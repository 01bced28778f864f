"""A YAML study bound to the models: the recipes to compare, and the charts that they stand in."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from gp_models.errors import InputError
from gp_models.recipe import Recipe
from gp_models.system.files import PathLike
from pipelines.stages.search_space import read_yaml
from pipelines.storage.fingerprint import fingerprint
from tune_spaces import SpaceError, built_in_studies, parse_study


@dataclass(frozen=True)
class Study:
    """`recipes` holds each recipe once, by key. A chart is a title and its recipes' keys."""

    recipes: dict[str, Recipe]
    charts: list[tuple[str, list[str]]]

    @classmethod
    def load(cls, name_or_file: PathLike, pinned: Mapping[str, Any]) -> Self:
        content, charts = read_yaml(name_or_file, built_in_studies(), "--study"), []
        recipes: dict[str, Recipe] = {}
        try:
            grids = parse_study(content)
            known = {name: Recipe.configure(str(name)).settings for grid in grids for name in grid.choices["model"]}
            # One that no model has goes to them all, and is refused there.
            unknown = {key for key in pinned if not any(key in settings for settings in known.values())}
            for grid in grids:
                in_chart = {}
                for values in product(*grid.choices.values()):
                    settings = dict(zip(grid.choices, values, strict=True))
                    settings |= {key: pinned[key] for key in pinned if key in {*known[settings["model"]], *unknown}}
                    recipe = Recipe.configure(str(settings.pop("model")), settings)
                    in_chart[fingerprint(recipe.name, recipe.text_settings)] = recipe
                recipes |= in_chart
                charts.append((grid.title, list(in_chart)))
        except (SpaceError, InputError) as error:
            raise InputError(f"Cannot run the study {name_or_file}: {error}") from None
        return cls(recipes, charts)


def feature_types(recipe: Recipe) -> str:
    return "+".join(view.settings.get("features", view.name) for view in recipe.text_views)


def changed_settings(recipe: Recipe) -> dict[str, str]:
    """Besides the features, how a recipe differs from its model's defaults, as `--set` would take it."""
    defaults = Recipe.configure(recipe.name).settings
    changed = {key: value for key, value in recipe.for_saving().settings.items() if value != defaults.get(key)}
    changed = {key: value for key, value in changed.items() if not key.endswith("features")}

    def as_text(value: Any) -> str:
        if isinstance(value, list):
            return "-".join(map(str, value))
        return value if isinstance(value, str) else str(value).lower()

    return {key: as_text(value) for key, value in changed.items()}
