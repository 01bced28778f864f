"""Format 2, which release 0.1.0 saved -> the contents of today's files."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gp_models.estimates.training_summary import TrainingSummary
from gp_models.recipe import Recipe
from gp_models.stacking.fusion import LearnedFusion
from gp_models.stacking.stack import Stack

SETTINGS_SINCE_FORMAT_2 = {"head_start": False}


def from_format_2(
    entry: dict[str, Any], recipe: Recipe, read: Callable[[str, str], Any]
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A language's head files and stack file. `read` parses a file of its folder, given its name and checksum."""
    states = [read(f"head-{number}", checksum) for number, checksum in enumerate(entry["heads"], start=1)]
    stack = read("second-level", entry["second_level"])["$secondlevel"]
    classes, prior = np.array(entry["classes"]), np.array(entry["prior"], float)
    # A format 2 manifest has no checksum, so it is checked against the files, which do.
    known = np.unique(np.concatenate([state["classes_"] for state in states]))
    is_as_saved = (classes[:-1] < classes[1:]).all() and len(classes) == len(prior) == len(stack["calibration"].base)
    if not (is_as_saved and np.isin(known, classes).all() and (prior > 0).all() and np.isclose(prior.sum(), 1)):
        raise ValueError("its labels or their shares were edited")

    fusion, other_heads = None, {}
    if stack["fusion"]:
        learned = stack["fusion"]["$learnedfusion"]
        fusion = LearnedFusion(learned["stack"]["$photostack"]["alone"], learned["stack"]["$photostack"]["beside"])
        other_heads["faces"] = {"classes_": classes}
        other_heads["whole_photos"] = {"classes_": classes, "ridge_": learned["scene_head"]}
    return [_by_view(state, recipe.text_views[0].name) for state in states], {
        "stack": Stack(classes, prior, stack["scripts"], stack["calibration"], fusion),
        "other_heads": other_heads,
        "training": TrainingSummary(stack["reference"], stack["profile"]),
    }


def _by_view(state: dict[str, Any], first_view: str) -> dict[str, Any]:
    """Format 2 had one head, which for `ensemble` held both views."""
    if "views_" in state:
        state["feature_types_"] = state.pop("views_")
    if "classifier_" in state:
        state["classifier_"] = state["classifier_"]["$classifier"]
    if "encoder_" not in state:
        return {first_view: state}
    encoder = {"classes_": state["classes_"], "encoder_": state.pop("encoder_"), "ridges_": state.pop("ridges_")}
    return {"ngram": state, "encoder": encoder}
