"""The closing tables of the commands, on standard output."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from pipelines.reporter import printable

_TOP = 12
_COLUMN_NAMES = {"accuracy": "Accuracy", "f_score": "F-score"}


def show_scores(result: Mapping[str, Any]) -> None:
    """Table 2 of Martinc et al., the figures that suit skewed labels, then whom the photos helped and harmed."""
    languages = result["languages"]
    _show_table(
        ["Language", "Scored", "Baseline", "Text", "Photos", "Combined", "95% interval"],
        (
            [
                lang,
                scores.get("scored", scores["authors"]),
                scores["majority_baseline"],
                *scores["accuracy"].values(),
                _interval(scores["interval"]["combined"]),
            ]
            for lang, scores in languages.items()
        ),
    )
    _show_table(
        ["Language", "Figure", "Combined", "95% interval"],
        (
            [lang, name, value, _interval(ends)]
            for lang, scores in languages.items()
            for name, value, ends in (
                ("AUC", scores["auc"], scores["auc_interval"]),
                ("Balanced accuracy", scores["balanced_accuracy"], scores["balanced_accuracy_interval"]),
                *(
                    (f"Recall of {label}", recall, scores["recall_interval"][label])
                    for label, recall in scores["recall"].items()
                ),
            )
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
        if len(scores["labels"]) == 1:
            show_line(
                f"{lang}: all these authors have one label, so this cannot show that the model tells labels apart."
            )
        elif not scores["beats_baseline"]:
            show_line(f"{lang}: by AUC and balanced accuracy, this is not clearly better than guessing.")
        elif scores["mostly_missed"]:
            show_line(
                f"{lang}: the probabilities beat guessing, but the answers miss most authors labelled "
                f"{_cell(' or '.join(scores['mostly_missed']))}. For shares, use `gender-profiler prevalence`."
            )
        if (coverage := scores["coverage"]["combined"]) < 1:
            show_line(f"{lang}: {1 - coverage:.1%} of the authors are undetermined, and count as wrong.")
        for group, own in (scores["by_group"] or {}).items():
            recall = ", ".join(f"{label} {each['accuracy']:.3f}" for label, each in own["recall"].items())
            show_line(f"{lang}, {_cell(group)}: {own['accuracy']:.3f} of {own['authors']} authors. Recall: {recall}")
    if result.get("search"):
        best = ", ".join(f"{name}={_cell(value)}" for name, value in result["search"]["best"].items())
        show_line(f"Chosen from {len(result['search']['trials'])} trials: {best or 'the defaults'}")
        show_line("Accuracy is over the authors whom the search never saw.")
    if result.get("remark"):
        show_line(result["remark"])


def show_comparison(result: Mapping[str, Any]) -> None:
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


def show_predictions(result: Mapping[str, Any]) -> None:
    _show_table(["Answer", "Authors"], [*result["labels"].items(), ("undetermined", result["undetermined"])])
    show_line(f"Wrote {result['output']}")


def show_check(result: Mapping[str, Any]) -> None:
    _show_table(
        ["Language", "Authors", "Labels", "Posts each", "Characters each"],
        (
            [
                lang,
                own["authors"],
                ", ".join(f"{count} {label}" for label, count in own["labels"].items()) or None,
                *("{median} ({least} to {most})".format(**own[name]) for name in ("posts_each", "characters_each")),
            ]
            for lang, own in result["languages"].items()
        ),
    )
    show_line("{authors} authors ({unlabelled} without a label), {posts} posts and {photos} photos.".format(**result))
    for kind, cases in result["details"].items():
        show_line(f"\n{kind}: {len(cases)}")
        for case in cases[:_TOP]:
            show_line(f"  {_cell(case)}")
        if cases[_TOP:]:
            show_line("  … --json lists them all.")
    if not result["details"]:
        show_line("Nothing was skipped, and nothing looks wrong.")


def show_explanation(result: Mapping[str, Any]) -> None:
    if "answer" not in result:
        for lang, terms in result["languages"].items():
            show_line(f"Language {lang}: the terms that weigh most, in log-odds for one use")
            _show_terms(terms)
        return
    answer, label = result["answer"], result["for"]
    verdict = f"{label}, with probability {answer[f'p_{label}']:.2f}" if answer[result["task"]] else "undetermined"
    show_line(f"Author {_cell(answer['author'])}: {verdict}. {answer['note']}".strip())
    for name, effects in ("View", result["views"].items()), ("Passage", [each.values() for each in result["passages"]]):
        if effects:
            _show_table([f"Log-odds for {label}", name], ([f"{effect:+.3f}", text] for text, effect in effects))
    _show_terms(result["terms"])


def _show_terms(terms: Sequence[dict[str, Any]]) -> None:
    cells: dict[tuple[str, str], list[str]] = {}
    for each in terms:
        cells.setdefault((each["view"], each["label"]), []).append(f"«{each['term']}» {each['effect']:.2g}")
    if cells:
        _show_table(["View", "For", "Terms"], ([*key, ", ".join(own)] for key, own in cells.items()))


def show_prevalence(result: Mapping[str, Any]) -> None:
    def cells(shares: dict[str, Any] | None, form: str) -> list[str | None]:
        text = f"{{estimate:{form}}} ({{low:{form}}} to {{high:{form}}})"
        return [text.format(**shares[label]) if shares else None for label in result["labels"]]

    groups = [*result["groups"], *([result["overall"]] if result["by"] else [])]
    _show_table(
        ["Group", "Authors", "Undetermined", *result["labels"], "Status"],
        (
            [own["group"], own["authors"], own["undetermined"], *cells(own["shares"], ".1%"), own["status"]]
            for own in groups
        ),
    )
    if result["differences"]:
        _show_table(
            ["Difference", *result["labels"]],
            ([f"{own['group']} − {own['versus']}", *cells(own["shares"], "+.1%")] for own in result["differences"]),
        )
    for own in groups:
        if own["reason"]:
            show_line(f"{_cell(own['group'])}: {own['reason']}")
    show_line(f"\n{result['methods']}")


def show_sample(result: Mapping[str, Any]) -> None:
    show_line("Wrote {sampled} of {authors} authors to {output}.".format(**result))
    show_line("Fill in the gender of every one, then pass that file to `gender-profiler prevalence --labels`.")


def show_faces(result: Mapping[str, Any]) -> None:
    columns = ["detector", "photos", "faces", "female", "male"]
    _show_table([name.capitalize() for name in columns], [[result[name] for name in columns]])
    show_line(f"Wrote {result['output']}")


def show_line(text: str) -> None:
    print(printable(text))


def _show_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(*(Column(_cell(header), overflow="fold") for header in headers), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(markup=False, emoji=False, highlight=False).print(table)


def _interval(ends: Sequence[float] | None) -> str | None:
    return "{:.3f} to {:.3f}".format(*ends) if ends else None


def _cell(value: Any) -> str:
    return (
        "–"
        if value is None
        else f"{value:.4f}"
        if isinstance(value, float)
        else printable(str(value).replace("\n", " "))
    )
