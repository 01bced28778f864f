"""Where a model errs and whether it knows: calibration, confusion, and accuracy by confidence, length and group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipelines.corpus.groups import Groups
from pipelines.scoring.intervals import Dependence
from pipelines.scoring.metrics import proportion, recalls

_BINS = 10
_POST_RANGES = (1, 2, 5, 10, 20, 60, 200)


def calibration(
    confidence: np.ndarray, right: np.ndarray, dependence: Dependence | None = None
) -> dict[str, Any] | None:
    """The top label's expected calibration error, and what a perfect model would show on as few authors."""
    if not len(right):
        return None
    dependence = dependence or Dependence.none(len(right))
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    gaps, variances = np.bincount(bins, right - confidence), np.bincount(bins, confidence * (1 - confidence))
    return {
        "error": float(np.abs(gaps).sum() / len(right)),
        "noise_floor": float(np.sqrt(2 * variances / np.pi).sum() / len(right)),
        "bins": [
            {
                "confidence": float(confidence[bins == each].mean()),
                **proportion(right[bins == each], dependence[bins == each]),
            }
            for each in np.unique(bins)
        ],
    }


def by_posts(
    posts: np.ndarray, confidence: np.ndarray, right: np.ndarray, dependence: Dependence
) -> list[dict[str, Any]]:
    ranges, rows = np.searchsorted(_POST_RANGES, posts, side="right"), []
    for each in np.unique(ranges):
        own = ranges == each
        calibrated = calibration(confidence[own], right[own]) or {}
        rows.append(
            {
                "fewest": int(posts[own].min()),
                "most": int(posts[own].max()),
                **proportion(right[own], dependence[own]),
                "confidence": float(confidence[own].mean()),
                **{name: calibrated[name] for name in ("error", "noise_floor")},
            }
        )
    return rows


def diagnose(table: pd.DataFrame, groups: Groups | None, dependence: Dependence) -> dict[str, Any]:
    """`table` holds one language's predictions, with `truth` and `posts`."""
    answered, among_answered = table[table["gender"] != ""], dependence[table["gender"] != ""]
    confidence = answered.filter(regex="^p_").to_numpy().max(axis=1, initial=0)
    right = (answered["gender"] == answered["truth"]).to_numpy()
    thresholds = [each for each in np.arange(20) / 20 if (confidence >= each).any()]
    return {
        "confusion": confusion(table["truth"], table["gender"]),
        "calibration": calibration(confidence, right, among_answered),
        "by_confidence": [
            {
                "least": each,
                "coverage": (confidence >= each).sum() / len(table),
                **proportion(right[confidence >= each], among_answered[confidence >= each]),
            }
            for each in thresholds
            if each >= confidence.min() - 0.05
        ],
        "by_posts": by_posts(answered["posts"].to_numpy(), confidence, right, among_answered),
        "by_group": by_group(table, groups, dependence),
    }


def confusion(truth: Sequence[str], answers: Sequence[str]) -> dict[str, dict[str, int]]:
    """True label -> answer -> authors. The answer "" is undetermined."""
    counts = pd.crosstab(np.asarray(truth), np.asarray(answers))
    return counts.reindex(columns=[*counts.index, *counts.columns.difference(counts.index)], fill_value=0).to_dict(
        "index"
    )


def by_group(table: pd.DataFrame, groups: Groups | None, dependence: Dependence) -> dict[str, Any] | None:
    if groups is None:
        return None
    memberships = pd.Series(list(map(groups.of, table["lang"], table["author"]))).explode()
    truth, answers, scores = table["truth"].to_numpy(), table["gender"].to_numpy(), {}
    for group, members in memberships.groupby(memberships):
        rows = members.index.to_numpy()
        scores[group] = {
            **proportion(answers[rows] == truth[rows], dependence[rows]),
            "recall": recalls(truth[rows], answers[rows], dependence[rows]),
        }
    return scores
