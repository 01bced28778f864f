"""The search's charts: the trials' scores against each setting that was searched."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pipelines.report.drawing import BLUE, GREY, ORANGE, finished, small_axes
from pipelines.report.wording import setting_text
from pipelines.reporter import printable
from pipelines.scoring.results import SearchResult

Trials = Sequence[Mapping[str, Any]]

_STYLES: dict[str, dict[str, Any]] = {
    "stopped early": {"color": GREY, "markerfacecolor": "none"},
    "all folds": {"color": BLUE, "alpha": 0.7},
    "tried": {"color": BLUE, "alpha": 0.4},
    "chosen": {"color": ORANGE, "marker": "D", "markersize": 7},
}
# More characters than this do not fit side by side under a chart.
_MOST_LEVEL_CHARACTERS = 45


def trial_charts(search: SearchResult) -> dict[str, bytes]:
    """By setting. A trial that could not be trained has no score to show."""
    trials = [trial for trial in search["trials"] if not trial["error"]]
    return _charts(trials, [outcome(trial, search) for trial in trials], search, "Score")


def fusion_charts(search: SearchResult) -> dict[str, bytes]:
    trials = search["fusion_trials"]
    return _charts(trials, ["chosen" if _is_chosen(trial, search) else "tried" for trial in trials], search, "Accuracy")


def outcome(trial: Mapping[str, Any], search: SearchResult) -> str:
    if trial["error"]:
        return "failed"
    if _is_chosen(trial, search):
        return "chosen"
    most_folds = max(each["folds"] for each in search["trials"] if not each["error"])
    return "all folds" if trial["folds"] == most_folds else "stopped early"


def _is_chosen(trial: Mapping[str, Any], search: SearchResult) -> bool:
    return trial["settings"].items() <= search["best"].items()


def _charts(trials: Trials, kinds: Sequence[str], search: SearchResult, score_name: str) -> dict[str, bytes]:
    scores, charts = np.array([trial["score"] for trial in trials]), {}
    for name in trials[0]["settings"] if trials else ():
        if len(set(values := [trial["settings"][name] for trial in trials])) > 1:
            axes = small_axes(xlabel=name, ylabel=score_name, ymargin=0.12)
            places = _places(axes, values, name in search["on_log_scale"])
            for kind, style in _STYLES.items():
                if (shown := np.equal(kinds, kind)).any():
                    axes.plot(
                        places[shown], scores[shown], **{"marker": "o", "markersize": 5, **style}, ls="", label=kind
                    )
            charts[name] = finished(axes)
    return charts


def _places(axes: Any, values: Sequence[Any], is_log: bool) -> np.ndarray:
    """Sets up the x axis, and gives each value's place on it. Numbers lie on a scale, and other values side by side."""
    if all(type(value) in (int, float) for value in values):
        if is_log:
            axes.set_xscale("log")
        elif all(isinstance(value, int) for value in values):
            axes.locator_params("x", integer=True)
        return np.array(values, float)
    names, places = np.unique([printable(setting_text(value)) for value in values], return_inverse=True)
    is_crowded = len(names) * max(map(len, names)) > _MOST_LEVEL_CHARACTERS
    slanted = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(len(names)), [name[-24:] for name in names], fontsize=8, parse_math=False, **slanted)
    axes.set_xlim(-0.5, len(names) - 0.5)
    if is_crowded:
        axes.set_position((0.17, 0.32, 0.8, 0.58))
    return places
