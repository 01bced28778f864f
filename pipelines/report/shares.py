"""`prevalence`'s result as files: tables, a plot and the methods paragraph."""

from typing import Any

import pandas as pd
from upath import UPath

from gp_models.errors import InputError
from gp_models.files import PathLike, reachable, write_atomically
from pipelines.outputs import csv_text, output_path

_ENDINGS = ("csv", "differences.csv", "png", "svg", "methods.txt")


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
