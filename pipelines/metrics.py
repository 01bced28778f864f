"""Predictions and true labels -> the figures of a report. An undetermined author counts as wrong."""

from typing import Any

import numpy as np
import pandas as pd

VIEWS = {"text": "gender_text", "photos": "gender_photos", "combined": "gender"}
_Z95 = 1.959964


def wilson_interval(right: int, total: int) -> list[float]:
    centre = (right + _Z95**2 / 2) / (total + _Z95**2)
    half = _Z95 * np.sqrt(right * (total - right) / total + _Z95**2 / 4) / (total + _Z95**2)
    return [max(0.0, float(centre - half)), min(1.0, float(centre + half))]


def proportion(right: np.ndarray | pd.Series) -> dict[str, Any]:
    hits = int(right.sum())
    return {"authors": len(right), "accuracy": hits / len(right), "interval": wilson_interval(hits, len(right))}


def search_score(truth: np.ndarray, probabilities: np.ndarray, classes: np.ndarray) -> float:
    """The mean of accuracy and ROC AUC. Accuracy alone is too noisy to rank trials on a few hundred authors."""
    from sklearn.metrics import roc_auc_score

    present = [column for column, label in enumerate(classes) if label in truth]
    area = np.mean([roc_auc_score(truth == classes[column], probabilities[:, column]) for column in present])
    return float((np.mean(classes[probabilities.argmax(axis=1)] == truth) + area) / 2)


def accuracies(table: pd.DataFrame, has_photos: bool) -> dict[str, float | None]:
    return {
        view: _share(table[column] == table["truth"]) if has_photos or view != "photos" else None
        for view, column in VIEWS.items()
    }


def score(table: pd.DataFrame, has_photos: bool) -> dict[str, Any]:
    """`table` holds one language's predictions, with the true labels in `truth`."""
    truth = table["truth"]
    right = {view: table[column] == truth for view, column in VIEWS.items()}
    answered = {view: table[column] != "" for view, column in VIEWS.items()}
    labels = truth.value_counts().sort_index()

    def per_view(figure: Any) -> dict[str, Any]:
        return {view: figure(view) if has_photos or view != "photos" else None for view in VIEWS}

    def by_label(chosen: pd.Series) -> dict[str, int]:
        return {label: int((chosen & (truth == label)).sum()) for label in labels.index}

    photo_effect = {
        "rescued": by_label(right["combined"] & ~right["text"]),
        "spoiled": by_label(~right["combined"] & right["text"]),
        # Section 5 of the paper counts these, whether or not the rule lets the photos decide.
        "only_photos_right": by_label(right["photos"] & ~right["text"]),
        "faces_per_author": float(table["faces"].mean()),
        "faces_where_only_photos_right": _share(table["faces"][right["photos"] & ~right["text"]]),
    }
    return {
        "authors": len(table),
        "labels": {label: int(count) for label, count in labels.items()},
        "accuracy": accuracies(table, has_photos),
        "interval": per_view(lambda view: wilson_interval(int(right[view].sum()), len(table))),
        "coverage": per_view(lambda view: _share(answered[view])),
        "accuracy_answered": per_view(lambda view: _share(right[view][answered[view]])),
        "recall": {label: _share(right["combined"][truth == label]) for label in labels.index},
        "recall_interval": {label: proportion(right["combined"][truth == label])["interval"] for label in labels.index},
        "majority_baseline": float(labels.max() / len(table)),
        "beats_baseline": bool(proportion(right["combined"])["interval"][0] > labels.max() / len(table)),
        "random_baseline": float(((labels / len(table)) ** 2).sum()),
        "photo_effect": photo_effect if has_photos else None,
    }


def _share(values: pd.Series) -> float | None:
    return float(values.mean()) if len(values) else None
