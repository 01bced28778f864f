"""`prevalence`'s result as files: tables, a plot and the methods paragraph."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gp_models.system.files import PathLike, reachable
from pipelines.report.charts import shares_chart
from pipelines.reporter import printable
from pipelines.shares.results import PrevalenceResult
from pipelines.storage.destination import Destination
from pipelines.storage.earlier_outputs import SHARES
from pipelines.storage.tables import csv_text
from pipelines.storage.user_files import Input

_ENDINGS = ("csv", "differences.csv", "png", "svg", "methods.txt")
_NOT_COLUMNS = ("shares", "uncoded", "in_training")


def share_files(output: PathLike, *inputs: Input, overwrite: bool = False) -> Destination:
    """In a folder, or beside the CSV file that is named. Call it before the work: it raises if they are taken."""
    path = reachable(output)
    folder, stem = (path.parent, path.stem) if path.suffix.lower() == ".csv" else (path, "prevalence")
    return Destination(SHARES, folder, [f"{stem}.{ending}" for ending in _ENDINGS], inputs, overwrite)


def write_share_files(result: PrevalenceResult, destination: Destination | None) -> list[str]:
    if not destination:
        return []
    groups = [*result["groups"], *([result["overall"]] if result["by"] else [])]
    contents: dict[str, bytes | str] = {
        "csv": _csv(groups, result["labels"]),
        **({"differences.csv": _csv(result["differences"], result["labels"])} if result["differences"] else {}),
        **{format: shares_chart(groups, result["labels"], format) for format in ("png", "svg")},
        "methods.txt": f"{printable(result['methods'])}\n",
    }
    names = dict(zip(_ENDINGS, destination.files, strict=True))
    return destination.write({names[ending]: content for ending, content in contents.items()})


def _csv(rows: Sequence[Mapping[str, Any]], labels: list[str]) -> str:
    """A line per row and label."""
    nothing = dict.fromkeys(("estimate", "low", "high"))
    lines = [
        {name: "" if value is None else value for name, value in row.items() if name not in _NOT_COLUMNS}
        | {"label": label, **(row["shares"][label] if row["shares"] else nothing)}
        for row in rows
        for label in labels
    ]
    return csv_text(pd.DataFrame(lines).astype(dict.fromkeys(nothing, float)).round(4))
