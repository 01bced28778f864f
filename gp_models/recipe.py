"""A model's name and all its settings: what is checked before a run, searched by `tune` and saved."""

import difflib
import pkgutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from gp_models.core.logit import softmax
from gp_models.core.settings import build, completed, setting_names
from gp_models.errors import InputError
from gp_models.registry import (
    HEAD_START,
    HEAD_START_VIEW,
    NETWORK,
    OTHER_VIEWS,
    PRESETS,
    TEXT_VIEWS,
    Preset,
    model_names,
)
from gp_models.stacking.rule import RuleFusion
from gp_models.system.files import as_path
from gp_models.view import TEXT, View


@dataclass(frozen=True)
class StackSettings:
    """`final` says which heads are saved: the best fold's, those of all folds, or a refit on every author.
    "best_network_fold" is for joined models: the network's own best fold, beside a refit of the other views.

    With `keep_labels`, calibration changes the text's probabilities but never its label, nor what the rule reads.
    With `head_start`, the built-in model's score joins the text views wherever it helps.
    """

    final: Literal["best_fold", "average", "refit", "best_network_fold"] = "refit"
    fusion: Literal["learned", "rule"] = "learned"
    keep_labels: bool = False
    head_start: bool = True


@dataclass(frozen=True)
class Recipe:
    """`name` is a model, or several joined by "+". `settings` is flat, complete and JSON.

    A setting goes to every view that has it. With a view's name in front, as in `ngram__features`, it goes to that one.
    """

    name: str
    settings: dict[str, Any]

    @classmethod
    def configure(cls, name: str, overrides: Mapping[str, Any] | None = None) -> Self:
        presets, views, overrides = _presets(name), _views(name), overrides or {}
        known = _setting_names(views)
        for key in sorted(overrides.keys() - {*known, *(f"{v.name}__{key}" for v in views for key in v.setting_names)}):
            raise InputError(f"The model {name} has no setting {key!r}. {_hint(key, known)}")
        preset_settings = {view: preset.settings for preset in presets for view in preset.views}
        by_view: dict[str, dict[str, Any]] = {key: {} for key in known}
        for view in views:
            wanted = preset_settings.get(view.name, {}) | _settings_for(view, overrides)
            for key, value in (completed(view.extractor_type, wanted) | completed(view.head_type, wanted)).items():
                by_view[key][f"{view.name}__{key}"] = value
        # A paper's fusion settings apply only when its model is not combined with others.
        wanted = {"keep_labels": views[0].keep_labels, **presets[0].settings} if len(presets) == 1 else {}
        # A paper's classifier is reproduced as it was published.
        wanted |= {"head_start": not wanted.get("keep_labels"), **overrides}
        for key, value in (completed(RuleFusion, wanted) | completed(StackSettings, wanted)).items():
            by_view[key][key] = value
        settings: dict[str, Any] = {}
        for key, values in by_view.items():
            first, *others = values.values()
            settings |= {key: first} if all(value == first for value in others) else values
        recipe = cls(name, settings)
        if settings["final"] == "best_network_fold" and not recipe.joins_network:
            raise InputError(
                f"final=best_network_fold is for models such as ngram+{NETWORK}. Use best_fold for {name}."
            )
        return recipe

    @cached_property
    def views(self) -> list[View]:
        return [replace(view, settings=_settings_for(view, self.settings)) for view in _views(self.name)]

    @property
    def text_views(self) -> list[View]:
        return [view for view in self.views if view.source == TEXT]

    def view(self, name: str) -> View:
        """Any view that a model of this recipe may hold."""
        return _view(name) if name == HEAD_START else next(view for view in self.views if view.name == name)

    @property
    def other_views(self) -> list[View]:
        return [view for view in self.views if view.source != TEXT]

    @cached_property
    def stack(self) -> StackSettings:
        return build(StackSettings, self.settings)

    @cached_property
    def rule(self) -> RuleFusion:
        return build(RuleFusion, self.settings)

    @property
    def about(self) -> str:
        return " Stacked with: ".join(preset.about for preset in _presets(self.name))

    @property
    def space(self) -> str:
        """The default one in `tune`. Of joined models it is the network's, or else the first one's."""
        model = self.part_with([NETWORK]) if self.joins_network else self
        return _presets(model.name)[0].space or model.views[0].space

    @property
    def joins_network(self) -> bool:
        return len(self.text_views) > 1 and NETWORK in (view.name for view in self.text_views)

    def part_with(self, views: Collection[str]) -> Self:
        """Of the models that are joined by "+", those that hold one of these views."""
        models = zip(self.name.split("+"), _presets(self.name), strict=True)
        return replace(self, name="+".join(name for name, preset in models if set(preset.views) & set(views)))

    def saves_refit(self, view: str) -> bool:
        """Whether this view's saved head is trained on all authors, and not taken from the folds."""
        return self.stack.final == "refit" or (self.stack.final == "best_network_fold" and view != NETWORK)

    @property
    def is_quick(self) -> bool:
        return all(view.quick for view in self.views)

    @property
    def is_stacked(self) -> bool:
        return len(self.text_views) > 1 or self.views[0].stacked

    @property
    def copies(self) -> int:
        return min(view.copies for view in self.text_views)

    @property
    def text_settings(self) -> dict[str, Any]:
        """The settings that the text views' scores depend on. The others can change without any retraining."""
        names = {name for view in self.text_views for name in view.setting_names}
        return {key: value for key, value in self.settings.items() if key.rpartition("__")[2] in names}

    def blends(self, scores_by_view: Sequence[np.ndarray]) -> np.ndarray:
        """Weightings of all text views' members, a row each. Models that are joined by "+" get separate rows."""
        return sparse.block_diag(self._blends_by_model(scores_by_view)).toarray()

    def uncalibrated(self, scores_by_view: Sequence[np.ndarray]) -> np.ndarray:
        """The text views' probabilities before anything is fitted on their scores."""
        first_blends = [blends[0] for blends in self._blends_by_model(scores_by_view)]
        return softmax(np.dstack(scores_by_view) @ np.concatenate(first_blends) / len(first_blends))

    def for_saving(self) -> Self:
        """With paths reduced to their last part, so that a shared model does not reveal them."""
        paths = {key: as_path(path) for key in ("vectors", "encoder") if (path := self.settings.get(key))}
        # An encoder may also be a repository's name, and the path of vectors a pattern.
        names = {key: path.name for key, path in paths.items() if key == "vectors" or path.exists()}
        return replace(self, settings=self.settings | names)

    def _blends_by_model(self, scores_by_view: Sequence[np.ndarray]) -> list[np.ndarray]:
        pairs = zip(self.text_views, scores_by_view, strict=True)
        blends = {view.name: view.head_type.blends(scores.shape[2]) for view, scores in pairs}
        return [np.hstack([blends[view] for view in preset.views]) for preset in _presets(self.name)]


def _presets(name: str) -> list[Preset]:
    for part in name.split("+"):
        if part not in model_names():
            raise InputError(f"There is no model {part!r}. Choose one of: {', '.join(model_names())}.")
    return [PRESETS.get(part) or Preset(_view(part).about, (part,)) for part in name.split("+")]


def _views(name: str) -> list[View]:
    names = [view for preset in _presets(name) for view in preset.views]
    if len(set(names)) < len(names):
        raise InputError(f"The model {name} would hold {max(names, key=names.count)} twice. Leave one of them out.")
    return list(map(_view, [*names, *OTHER_VIEWS]))


def _view(name: str) -> View:
    return replace(pkgutil.resolve_name((TEXT_VIEWS | OTHER_VIEWS | {HEAD_START: HEAD_START_VIEW})[name]), name=name)


def _setting_names(views: Sequence[View]) -> list[str]:
    kinds = [*(view.extractor_type for view in views), *(view.head_type for view in views), RuleFusion, StackSettings]
    return list(dict.fromkeys(name for kind in kinds for name in setting_names(kind)))


def _settings_for(view: View, settings: Mapping[str, Any]) -> dict[str, Any]:
    prefixes = "", f"{view.name}__"
    return {
        key: settings[prefix + key] for prefix in prefixes for key in view.setting_names if prefix + key in settings
    }


def _hint(key: str, known: Sequence[str]) -> str:
    if owners := [model for model in model_names() if key in _setting_names(_views(model))]:
        return f"It belongs to {', '.join(owners)}: choose one with `model=`."
    close = difflib.get_close_matches(key, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Its settings are: {', '.join(known)}."
