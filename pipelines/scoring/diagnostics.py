"""Where a model errs and whether it knows: calibration, confusion, and accuracy by confidence, length and group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gp_models.core.task import ANSWER
from pipelines.corpus.groups import Groups
from pipelines.scoring.intervals import Dependence
from pipelines.scoring.metrics import proportion, recalls
from pipelines.scoring.results import Bin, CalibrationScores, Diagnostics, GroupScores

_BINS = 10
_POST_RANGES = (1, 2, 5, 10, 20, 60, 200)


def calibration(confidence: np.ndarray, right: np.ndarray, dependence: Dependence | None = None) -> CalibrationScores:
    """The top label's expected calibration error, and what a perfect model would show on as few authors."""
    dependence = dependence or Dependence.none(len(right))
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    gaps, variances = np.bincount(bins, right - confidence), np.bincount(bins, confidence * (1 - confidence))
    return {
        "error": float(np.abs(gaps).sum() / len(right)),
        "noise_floor": float(np.sqrt(2 * variances / np.pi).sum() / len(right)),
        "bins": [
            {"confidence": float(confidence[rows].mean()), **proportion(right[rows], dependence[rows])}
            for rows in bins == np.unique(bins)[:, None]
        ],
    }


def by_posts(posts: np.ndarray, confidence: np.ndarray, right: np.ndarray, dependence: Dependence) -> list[Bin]:
    ranges, bins = np.searchsorted(_POST_RANGES, posts, side="right"), list[Bin]()
    for rows in ranges == np.unique(ranges)[:, None]:
        calibrated = calibration(confidence[rows], right[rows])
        bins.append(
            {
                "fewest": int(posts[rows].min()),
                "most": int(posts[rows].max()),
                **proportion(right[rows], dependence[rows]),
                "confidence": float(confidence[rows].mean()),
                "error": calibrated["error"],
                "noise_floor": calibrated["noise_floor"],
            }
        )
    return bins


def diagnose(table: pd.DataFrame, groups: Groups | None, dependence: Dependence) -> Diagnostics:
    """`table` holds one language's predictions, with `truth` and `posts`."""
    answered, among_answered = table[table[ANSWER] != ""], dependence[table[ANSWER] != ""]
    confidence = answered.filter(regex="^p_").to_numpy().max(axis=1, initial=0)
    right = (answered[ANSWER] == answered["truth"]).to_numpy()
    kept_at = {least: confidence >= least for least in np.arange(20) / 20}
    return {
        "confusion": confusion(table["truth"], table[ANSWER]),
        "calibration": calibration(confidence, right, among_answered) if len(right) else None,
        "by_confidence": [
            {"least": least, "coverage": kept.sum() / len(table), **proportion(right[kept], among_answered[kept])}
            for least, kept in kept_at.items()
            if kept.any() and least >= confidence.min() - 0.05
        ],
        "by_posts": by_posts(answered["posts"].to_numpy(), confidence, right, among_answered),
        "by_group": by_group(table, groups, dependence),
    }


def confusion(truth: Sequence[str], answers: Sequence[str]) -> dict[str, dict[str, int]]:
    """True label -> answer -> authors. The answer "" is undetermined."""
    counts = pd.crosstab(np.asarray(truth), np.asarray(answers))
    columns = [*counts.index, *counts.columns.difference(counts.index)]
    return counts.reindex(columns=columns, fill_value=0).to_dict("index")


def by_group(table: pd.DataFrame, groups: Groups | None, dependence: Dependence) -> dict[str, GroupScores] | None:
    if groups is None:
        return None
    memberships = pd.Series(list(map(groups.of, table["lang"], table["author"]))).explode()
    truth, answers, scores = table["truth"].to_numpy(), table[ANSWER].to_numpy(), dict[str, GroupScores]()
    for group, members in memberships.groupby(memberships):
        rows = members.index.to_numpy()
        scores[group] = {
            **proportion(answers[rows] == truth[rows], dependence[rows]),
            "recall": recalls(truth[rows], answers[rows], dependence[rows]),
        }
    return scores
