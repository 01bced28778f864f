"""The closing tables of the commands, on standard output."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from pipelines.console import printable

_TOP = 12
_COLUMN_NAMES = {"accuracy": "Accuracy", "f_score": "F-score"}


def show_scores(result: dict[str, Any]) -> None:
    """Table 2 of Martinc et al., then whom the photos helped and harmed."""
    languages = result["languages"]
    _show_table(
        ["Language", "Scored", "Baseline", "Text", "Photos", "Combined", "95% interval"],
        (
            [
                lang,
                scores.get("scored", scores["authors"]),
                scores["majority_baseline"],
                *scores["accuracy"].values(),
                "{:.3f} to {:.3f}".format(*scores["interval"]["combined"]),
            ]
            for lang, scores in languages.items()
        ),
    )
    effects = {lang: scores["photo_effect"] for lang, scores in languages.items() if scores["photo_effect"]}
    if effects:
        _show_table(
            ["Language", "Label", "Rescued by photos", "Spoiled by photos"],
            (
                [lang, label, effect["rescued"][label], effect["spoiled"][label]]
                for lang, effect in effects.items()
                for label in effect["rescued"]
            ),
        )
    for lang, scores in languages.items():
        if (coverage := scores["coverage"]["combined"]) < 1:
            show_line(f"{lang}: {1 - coverage:.1%} of the authors are undetermined, and count as wrong.")
    if result.get("search"):
        best = ", ".join(f"{name}={_cell(value)}" for name, value in result["search"]["best"].items())
        show_line(f"Best of {len(result['search']['trials'])} trials: {best or 'the defaults'}")
        show_line("Accuracy is over the authors whom the search never saw.")
    if result.get("remark"):
        show_line(result["remark"])


def show_comparison(result: dict[str, Any]) -> None:
    for lang, summary in result["languages"].items():
        rows, metric = [row for row in result["results"] if row["lang"] == lang], summary["metric"]
        name, other = metric.replace("_", " "), "accuracy" if metric != "accuracy" else "f_score"
        show_line(f"Language {lang}, {summary['authors']} authors: the best {min(_TOP, len(rows))} of {len(rows)}")
        _show_table(
            ["Model", "Features", name.capitalize(), "95% interval", _COLUMN_NAMES[other], "Ties best"],
            (
                [
                    row["model"] + (f" ({row['settings']})" if row["settings"] else ""),
                    row["features"],
                    row[metric],
                    f"{row[f'{metric}_low']:.3f} to {row[f'{metric}_high']:.3f}",
                    row[other],
                    "yes" if row["ties_best"] else "no",
                ]
                for row in rows[:_TOP]
            ),
        )
        if metric != "accuracy":
            show_line(f"The labels are skewed, so balanced accuracy leads. Guessing scores {summary['chance']:.4f}.")
        baselines = summary["baselines"]
        show_line(f"Baselines of accuracy: majority {baselines['majority']:.4f}, random {baselines['random']:.4f}.")
        show_line(f"Not significantly worse than the best: {sum(row['ties_best'] for row in rows)} of {len(rows)}.")
        if nested := summary["nested"]:
            interval = f"{nested[f'{metric}_low']:.3f} to {nested[f'{metric}_high']:.3f}"
            show_line(f"The best score is optimistic. The winner's nested {name}: {nested[metric]:.4f} ({interval}).")
        else:
            show_line("The best score is optimistic, and there are too few authors for a nested estimate.")


def show_predictions(result: dict[str, Any]) -> None:
    _show_table(["Answer", "Authors"], [*result["labels"].items(), ("undetermined", result["undetermined"])])
    show_line(f"Wrote {result['output']}")


def show_faces(result: dict[str, Any]) -> None:
    columns = ["detector", "photos", "faces", "female", "male"]
    _show_table([name.capitalize() for name in columns], [[result[name] for name in columns]])
    show_line(f"Wrote {result['output']}")


def show_line(text: str) -> None:
    print(printable(text))


def _show_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(*headers, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(markup=False, emoji=False, highlight=False).print(table)


def _cell(value: Any) -> str:
    return "–" if value is None else f"{value:.4f}" if isinstance(value, float) else printable(str(value))
