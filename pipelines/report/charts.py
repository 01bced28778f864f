"""Charts as PNG files."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def study_chart(title: str, rows: Sequence[Mapping[str, Any]], summary: Mapping[str, Any]) -> bytes:
    """Like the paper's: a group of bars per feature type, a bar per classifier, and the baselines as lines."""
    from matplotlib.figure import Figure

    metric, features = summary["metric"], list(dict.fromkeys(row["features"] for row in rows))
    # A legend needs only the settings that tell its bars apart.
    common = set.intersection(*(set(row["settings"].split()) for row in rows))
    names = [
        " ".join([row["model"], *(each for each in row["settings"].split() if each not in common)]) for row in rows
    ]
    series = list(dict.fromkeys(names))
    figure = Figure(figsize=(min(16, max(8, 3 + 0.3 * len(rows))), 4.4), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(series)
    for index, name in enumerate(series):
        own = [row for row, own_name in zip(rows, names, strict=True) if own_name == name]
        places = [features.index(row["features"]) + (index - (len(series) - 1) / 2) * width for row in own]
        value, low, high = (100 * np.array([row[metric + end] for row in own]) for end in ("", "_low", "_high"))
        axes.bar(places, value, width, yerr=np.abs([value - low, high - value]), label=name, error_kw={"lw": 0.8})
    baselines = summary["baselines"] if metric == "accuracy" else {"chance": summary["chance"]}
    for (name, level), style in zip(baselines.items(), ("--", ":"), strict=False):
        axes.axhline(100 * level, color="black", linestyle=style, linewidth=1, label=f"{name} baseline")
    axes.set_xticks(range(len(features)), features, rotation=45 if len(features) > 7 else 0)
    axes.set(ylim=(0, 100), ylabel=f"{metric.replace('_', ' ').capitalize()} (%), with 95% interval")
    axes.set_title(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return buffer.getvalue()
