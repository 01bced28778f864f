"""Predictions and true labels -> the figures of a report. An undetermined author counts as wrong."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gp_models.core.task import ANSWER, PHOTOS_ANSWER, TEXT_ANSWER
from pipelines.scoring.intervals import Dependence, auc_interval, mean_interval, wilson_interval
from pipelines.scoring.results import PhotoEffect, Proportion, Scores

Figure = TypeVar("Figure")

# Each figure is given for the answers from text, from photos, and from all views.
ANSWER_COLUMNS = {"text": TEXT_ANSWER, "photos": PHOTOS_ANSWER, "combined": ANSWER}


def proportion(right: np.ndarray | pd.Series, dependence: Dependence) -> Proportion:
    accuracy = float(right.mean())
    size = dependence.effective_size(accuracy)
    return {"authors": len(right), "accuracy": accuracy, "interval": wilson_interval(accuracy * size, size)}


def recalls(
    truth: np.ndarray | pd.Series, answers: np.ndarray | pd.Series, dependence: Dependence
) -> dict[Any, Proportion]:
    """Each true label's `proportion`."""
    return {
        label: proportion(answers[truth == label] == label, dependence[truth == label])
        for label in np.unique(truth).tolist()
    }


def balanced_accuracy(by_label: dict[Any, Proportion]) -> tuple[float, list[float]]:
    """The mean of these `recalls`, and its interval."""
    values = [recall["accuracy"] for recall in by_label.values()]
    return float(np.mean(values)), mean_interval(values, [recall["interval"] for recall in by_label.values()])


def roc_auc(table: pd.DataFrame, dependence: Dependence) -> tuple[float, list[float]] | tuple[None, None]:
    """The mean one-vs-rest ROC AUC and its interval. None with fewer than two labels that the model knows."""
    labels = [label for label in np.unique(table["truth"]) if f"p_{label}" in table]
    if len(labels) < 2:
        return None, None
    areas, intervals = [], []
    for label in labels:
        has_label = (table["truth"] == label).to_numpy()
        areas.append(_area(has_label, table[f"p_{label}"].to_numpy()))
        intervals.append(auc_interval(areas[-1], dependence[has_label], dependence[~has_label]))
    # The areas are over the same authors, so their errors do not average out.
    return float(np.mean(areas)), np.mean(intervals, axis=0).tolist()


def search_score(truth: np.ndarray, probabilities: np.ndarray, classes: np.ndarray) -> float:
    """The mean of accuracy and ROC AUC. Accuracy alone is too noisy to rank trials on a few hundred authors."""
    present = [column for column, label in enumerate(classes) if label in truth]
    area = np.mean([_area(truth == classes[column], probabilities[:, column]) for column in present])
    return float((np.mean(classes[probabilities.argmax(axis=1)] == truth) + area) / 2)


def accuracies(table: pd.DataFrame, has_photos: bool) -> dict[str, float | None]:
    return _by_kind(lambda kind: _share(table[ANSWER_COLUMNS[kind]] == table["truth"]), has_photos)


def _by_kind(figure: Callable[[str], Figure], has_photos: bool) -> dict[str, Figure | None]:
    return {kind: figure(kind) if has_photos or kind != "photos" else None for kind in ANSWER_COLUMNS}


def score(
    table: pd.DataFrame, has_photos: bool, dependence: Dependence | None = None, has_profiles: bool = False
) -> Scores:
    """`table` holds one language's predictions, with the true labels in `truth`.

    `has_profiles` says that the model reads names or bios, whose effect must not count as the photos'.
    """
    truth, dependence = table["truth"], dependence or Dependence.none(len(table))
    right = {kind: table[column] == truth for kind, column in ANSWER_COLUMNS.items()}
    answered = {kind: table[column] != "" for kind, column in ANSWER_COLUMNS.items()}
    labels = truth.value_counts().sort_index()
    recall = recalls(truth, table[ANSWER], dependence)
    balanced, balanced_ends = balanced_accuracy(recall)
    auc, auc_ends = roc_auc(table, dependence)

    def by_label(chosen: pd.Series) -> dict[str, int]:
        return {label: int((chosen & (truth == label)).sum()) for label in labels.index}

    changed = answered["combined"] & (table[ANSWER] != table[TEXT_ANSWER])
    # Where a name or a bio may have made the change, it counts as the photos' only if they give that answer too.
    by_photos = changed & has_photos & ((table[ANSWER] == table[PHOTOS_ANSWER]) | (not has_profiles))
    photo_effect: PhotoEffect = {
        "rescued": by_label(by_photos & right["combined"]),
        # An answer that is withheld for low confidence is not the photos' doing.
        "spoiled": by_label(by_photos & right["text"]),
        # Section 5 of the paper counts these, whether or not the rule lets the photos decide.
        "only_photos_right": by_label(right["photos"] & ~right["text"]),
        "faces_per_author": float(table["faces"].mean()),
        "faces_where_only_photos_right": _share(table["faces"][right["photos"] & ~right["text"]]),
    }
    return {
        "authors": len(table),
        "labels": {label: int(count) for label, count in labels.items()},
        "accuracy": accuracies(table, has_photos),
        "interval": _by_kind(lambda kind: proportion(right[kind], dependence)["interval"], has_photos),
        "coverage": _by_kind(lambda kind: _share(answered[kind]), has_photos),
        "accuracy_answered": _by_kind(lambda kind: _share(right[kind][answered[kind]]), has_photos),
        "auc": auc,
        "auc_interval": auc_ends,
        "balanced_accuracy": balanced,
        "balanced_accuracy_interval": balanced_ends,
        "recall": {label: figures["accuracy"] for label, figures in recall.items()},
        "recall_interval": {label: figures["interval"] for label, figures in recall.items()},
        "mostly_missed": [label for label, figures in recall.items() if figures["accuracy"] < 0.5],
        "majority_baseline": float(labels.max() / len(table)),
        # Not by accuracy: with skewed labels, a good model hardly beats always answering the commonest one.
        "beats_baseline": balanced_ends[0] > 1 / len(labels) or (auc_ends is not None and auc_ends[0] > 0.5),
        "random_baseline": float(((labels / len(table)) ** 2).sum()),
        "photo_effect": photo_effect if has_photos else None,
        "changed_by_profile": int((changed & ~by_photos).sum()),
    }


def _area(has_label: np.ndarray, scores: np.ndarray) -> float:
    """The ROC AUC, from the ranks (Mann-Whitney U). It is NaN without both positives and negatives."""
    positives, negatives = has_label.sum(), (~has_label).sum()
    rank_sum = pd.Series(scores).rank().to_numpy()[has_label].sum()
    return float((rank_sum - positives * (positives + 1) / 2) / (positives * negatives))


def _share(values: pd.Series) -> float | None:
    return float(values.mean()) if len(values) else None
