"""The tables that the pages, the model card and the terminal share. The first row of each is its header."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pipelines.report.wording import (
    figure,
    gain,
    gain_interval,
    has_photos,
    has_profiles,
    interval,
    metric_interval,
    plain_features,
)

if TYPE_CHECKING:
    from pipelines.scoring.results import AddedView, GroupScores, PhotoEffect, Proportion, Scores, SearchGain

Table = list[list[str]]

_FIGURE_COLUMNS = ["Figure", "Value", "95% interval", "Authors"]
_METRIC_NAMES = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "f_score": "F-score"}


def accuracy_columns(*languages: "Scores") -> dict[str, str]:
    """Where answers come from -> the header of their accuracy."""
    if has_photos(*languages):
        return {"text": "Text", "photos": "Photos", "combined": "Combined"}
    return (
        {"text": "Text alone", "combined": "With name and bio"}
        if has_profiles(*languages)
        else {"combined": "Accuracy"}
    )


def accuracy(languages: Mapping[str, "Scores"]) -> Table:
    """With photos, this is Table 2 of Martinc et al."""
    columns = accuracy_columns(*languages.values())
    rows = [["Language", "Authors", "Baseline", *columns.values(), "95% interval"]]
    for lang, scores in languages.items():
        values = [scores["majority_baseline"], *(scores["accuracy"][source] for source in columns)]
        scored = sum(scores["labels"].values())
        # After `tune`, the authors of the search are not scored.
        authors = f"{scored:,}" if scored == scores["authors"] else f"{scored:,} of {scores['authors']:,}"
        rows.append([lang, authors, *map(figure, values), interval(scores["interval"]["combined"])])
    return rows


def answers(scores: "Scores") -> Table:
    names = {source: header.lower() for source, header in accuracy_columns(scores).items()}
    if len(names) == 1:
        # The final answers are then the text's, less any that --min-confidence withholds.
        names = {"combined": "text"}
    rows = [["Answers from", "Accuracy", "95% interval", "Coverage", "If answered"]]
    for source, name in names.items():
        among_all = [figure(scores["accuracy"][source]), interval(scores["interval"][source])]
        rows.append([name, *among_all, figure(scores["coverage"][source]), figure(scores["accuracy_answered"][source])])
    return rows


def views_in_order(scores: Mapping[str, Any]) -> dict[str, "AddedView"]:
    """The text views and then the others, for `added_views`. An evaluation has neither."""
    text_views, others = scores.get("added_text_views", {}), scores.get("added_views", {})
    return text_views | {view: figures for view, figures in others.items() if not (text_views and view == "text")}


def added_views(by_view: Mapping[str, "AddedView"]) -> Table:
    """Each view is added to all before it."""
    rows = [["What the model reads", "Accuracy", "Gain", "Its 95% interval"]]
    for number, (view, scores) in enumerate(by_view.items()):
        name = "the text" if view == "text" else plain_features(view)
        added = [gain(scores["gain"]) if "gain" in scores else "–", gain_interval(scores.get("gain_interval"))]
        name = f"and {name}" if number else f"{name} alone"
        rows.append([name, figure(scores["accuracy"]), *added])
    return rows


def added_by_search(by_language: Mapping[str, Mapping[str, "SearchGain"]]) -> Table:
    rows = [["Language", "Accuracy of", "Usual", "Chosen", "Gain", "Its 95% interval"]]
    for lang, gains in by_language.items():
        for model, scores in gains.items():
            name = "the whole model" if model == "combined" else f"{plain_features(model)} alone"
            accuracies = figure(scores["usual"]), figure(scores["chosen"])
            rows.append([lang, name, *accuracies, gain(scores["gain"]), gain_interval(scores["gain_interval"])])
    return rows


def label_figures(scores: "Scores") -> Table:
    """The figures that suit skewed labels."""
    authors = sum(scores["labels"].values())
    rows = [
        _FIGURE_COLUMNS,
        _figure_row("AUC", scores["auc"], scores["auc_interval"], authors),
        _figure_row("Balanced accuracy", scores["balanced_accuracy"], scores["balanced_accuracy_interval"], authors),
    ]
    for label, count in scores["labels"].items():
        rows.append(_figure_row(f"Recall of {label}", scores["recall"][label], scores["recall_interval"][label], count))
    return rows


def recalls(by_label: Mapping[str, "Proportion"]) -> Table:
    return [_FIGURE_COLUMNS, *(_proportion_row(f"Recall of {label}", recall) for label, recall in by_label.items())]


def groups(by_group: Mapping[str, "GroupScores"], column: str) -> Table:
    rows = [[column, *_FIGURE_COLUMNS]]
    for group, scores in by_group.items():
        rows.append([group, *_proportion_row("Accuracy", scores)])
        rows += [["", *row] for row in recalls(scores["recall"])[1:]]
    return rows


def photo_effect(effect: "PhotoEffect") -> Table:
    rows = [[label, f"{rescued:,}", f"{effect['spoiled'][label]:,}"] for label, rescued in effect["rescued"].items()]
    return [["Label", "Rescued by photos", "Spoiled by photos"], *rows]


def ranking(recipes: Sequence[Mapping[str, Any]], metric: str) -> Table:
    """`recipes` are rows of results.csv. The features are also given as `--set features=` takes them."""
    second = "f_score" if metric == "accuracy" else "accuracy"
    rows = [["Model", "Features", _METRIC_NAMES[metric], "95% interval", _METRIC_NAMES[second], "Ties best"]]
    for recipe in recipes:
        model = f"{recipe['model']} ({recipe['settings']})" if recipe["settings"] else recipe["model"]
        features = f"{plain_features(recipe['features'])} ({recipe['features']})"
        values = [figure(recipe[metric]), metric_interval(recipe, metric), figure(recipe[second])]
        rows.append([model, features, *values, "yes" if recipe["ties_best"] else "no"])
    return rows


def _proportion_row(name: str, proportion: "Proportion") -> list[str]:
    return _figure_row(name, proportion["accuracy"], proportion["interval"], proportion["authors"])


def _figure_row(name: str, value: float | None, ends: Sequence[float] | None, authors: int) -> list[str]:
    return [name, figure(value), interval(ends), f"{authors:,}"]
