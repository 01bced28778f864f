"""`prevalence`'s result as tables, a plot and a paragraph for a paper."""

from typing import Any

import pandas as pd
from upath import UPath

from gp_models import __version__
from gp_models.author import UNKNOWN_LANGUAGE
from gp_models.errors import InputError
from gp_models.files import PathLike, reachable, write_atomically
from gp_models.profiler import Profiler
from pipelines.outputs import csv_text, output_path

_ENDINGS = ("csv", "differences.csv", "png", "svg", "methods.txt")
_METHODS = {
    "adjusted count": (
        "Shares were corrected for the classifier's errors by probabilistic adjusted classify and count, with its "
        "error rates taken from held-out training texts of the same lengths. The 95% intervals are for the group's "
        "own share, and include the uncertainty of those rates. They assume that, apart from gender, the group writes "
        "like the training authors, which was tested on its use of the 300 commonest tokens."
    ),
    "adjusted count and mean probability": (
        "Where a group's language differed somewhat from the training authors', its 95% interval spans two estimates: "
        "the classifier's mean probability, and that probability corrected for its held-out error rates "
        "(probabilistic adjusted classify and count). The midpoint is given."
    ),
    "labelled sample": (
        "A simple random sample of {labelled} authors was labelled, and combined with the classifier's probabilities "
        "by prediction-powered inference (PPI++). Those 95% intervals do not rest on the classifier being right."
    ),
}


def methods_paragraph(result: dict[str, Any], profiler: Profiler) -> str:
    everyone, groups = result["overall"], [result["overall"], *result["groups"]]
    sentences = [
        f"We estimated the gender composition of {everyone['authors']:,} authors"
        + ("" if result["languages"] == [UNKNOWN_LANGUAGE] else f" (language: {', '.join(result['languages'])})")
        + (f", grouped by {result['by']}," if result["by"] else "")
        + f" with gender-profiler {__version__} and its {profiler.recipe.name} model."
    ]
    for lang, model in profiler.languages.items():
        if model.level and lang in result["languages"]:
            authors, accuracy = model.level.reference.summary()
            where = f" ({lang})" if len(profiler.languages) > 1 else ""
            sentences.append(
                f"It was trained on {authors:,} labelled authors{where}, "
                f"with a cross-validated accuracy of {accuracy:.0%} from text."
            )
    used = {group["method"] for group in groups}
    sentences += [text.format(labelled=everyone["labelled"]) for method, text in _METHODS.items() if method in used]
    if everyone["undetermined"]:
        allowance = ", and the intervals allow for any gender among them" if used - {"labelled sample", None} else ""
        sentences.append(f"{everyone['undetermined']:,} authors had no usable text{allowance}.")
    if withheld := sum(group["status"] == "withheld" for group in result["groups"]):
        sentences.append(
            f"No estimate is given for {withheld} of {len(result['groups'])} group(s), where it would not be valid."
        )
    if len(result["differences"]) > 1:
        sentences.append("The intervals of differences are not adjusted for multiple comparisons.")
    sentences.append("Gender here is a statistical guess at the labels of the training data, not anyone's identity.")
    return " ".join(sentences)


def share_files(output: PathLike, *inputs: PathLike | None) -> dict[str, UPath]:
    """In a folder, or beside the CSV file that is named."""
    path = reachable(output)
    folder, stem = (path.parent, path.stem) if path.suffix.lower() == ".csv" else (path, "prevalence")
    files = {ending: output_path(folder / f"{stem}.{ending}", *inputs) for ending in _ENDINGS}
    if files["csv"].is_file() and not files["csv"].read_bytes().startswith(b"group,authors,"):
        raise InputError(f"{files['csv']} holds something else than shares, perhaps your labels. Choose another -o.")
    return files


def write_share_files(result: dict[str, Any], files: dict[str, UPath]) -> list[str]:
    if not files:
        return []
    from pipelines.report.charts import shares_chart

    groups = [*result["groups"], *([result["overall"]] if result["by"] else [])]
    contents: dict[str, bytes | str] = {
        "csv": _csv(groups, result["labels"]),
        **({"differences.csv": _csv(result["differences"], result["labels"])} if result["differences"] else {}),
        **{format: shares_chart(groups, result["labels"], format) for format in ("png", "svg")},
        "methods.txt": f"{result['methods']}\n",
    }
    # One from an earlier run would pass for this one's.
    files["differences.csv"].unlink(missing_ok=True)
    for ending, content in contents.items():
        write_atomically(files[ending], content)
    return [str(files[ending]) for ending in contents]


def _csv(rows: list[dict[str, Any]], labels: list[str]) -> str:
    """A line per row and label."""
    nothing = dict.fromkeys(("estimate", "low", "high"))
    lines = [
        {name: "" if value is None else value for name, value in row.items() if name != "shares"}
        | {"label": label, **(row["shares"][label] if row["shares"] else nothing)}
        for row in rows
        for label in labels
    ]
    return csv_text(pd.DataFrame(lines).astype(dict.fromkeys(nothing, float)).round(4))
