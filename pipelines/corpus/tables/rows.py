"""What every kind of table is read into: headers, and rows of text cells."""

import datetime
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from upath import UPath

from gp_models.errors import InputError
from pipelines.corpus.label_column import LabelMap

HEADER_SEARCH_LINES = 50
# Past this, a float no longer holds every digit of an id.
_EXACT_NUMBERS = 1e15

# A cell is a list where an author's posts are given as one.
Row = dict[str, str | list[str]]


class Nested(str):
    """A list of objects, or binary data, which is no text."""


@dataclass(frozen=True)
class TableOptions:
    author_column: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    label_map: LabelMap = None

    @property
    def wanted(self) -> dict[str, str | None]:
        return {"author": self.author_column, "text": self.text_column, "label": self.label_column, "lang": None}


@dataclass(frozen=True)
class Table:
    """Each row comes with its line number."""

    headers: list[str]
    rows: Iterable[tuple[int, Row]]


def as_text(value: Any) -> str:
    """A typed cell as its user would write it."""
    match value:
        case str():
            # JSON may hold half of an emoji, which no file or terminal can take.
            return value if value.isascii() else value.encode(errors="replace").decode()
        case None:
            return ""
        case bytes():
            try:
                return value.decode()
            except UnicodeError:
                return Nested(value.hex())
        case bool():
            return json.dumps(value)
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            return str(int(value)) if abs(value) < _EXACT_NUMBERS else f"{value:.14E}"
        case datetime.datetime() if value.time() == datetime.time():
            return str(value.date())
    return str(value)


def cell_text(row: Row, header: str | None) -> str:
    cell = "" if header is None else row.get(header, "")
    return cell if isinstance(cell, str) else ", ".join(cell)


def under_headers(
    records: Iterable[tuple[int, list[str]]], headers: list[str], path: UPath
) -> Iterator[tuple[int, Row]]:
    width = max(index for index, header in enumerate(headers, start=1) if header or index == 1)
    for number, cells in records:
        if len(cells) > width and "".join(cells[width:]).strip():
            raise InputError(
                f"Line {number} of {path} has {len(cells)} cells, but the header has {width}. "
                "Put quotes around a text that holds the delimiter."
            )
        # Exports that were joined end to end repeat their header.
        if cells != headers or width == 1:
            yield number, dict(zip(headers, cells, strict=False))
