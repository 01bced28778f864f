"""The tables that the pages, the model card and the terminal share. The first row of each is its header."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pipelines.report.wording import figure, has_photos, has_profiles, interval, metric_interval, plain_features

if TYPE_CHECKING:
    from pipelines.scoring.results import GroupScores, PhotoEffect, Proportion, Scores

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
        authors = sum(scores["labels"].values())
        rows.append([lang, f"{authors:,}", *map(figure, values), interval(scores["interval"]["combined"])])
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


def added_views(by_view: Mapping[str, "Proportion"]) -> Table:
    """The first view is the text, and each further one is added to all before it."""
    rows, before = [["What the model reads", "Accuracy", "95% interval", "Gain"]], None
    for view, scores in by_view.items():
        name = "the text alone" if before is None else f"and {plain_features(view)}"
        gain = "–" if before is None else f"{scores['accuracy'] - before:+.3f}"
        rows.append([name, figure(scores["accuracy"]), interval(scores["interval"]), gain])
        before = scores["accuracy"]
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
