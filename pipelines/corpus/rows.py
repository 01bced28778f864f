"""A table's file -> its headers and its rows of text cells."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from upath import UPath

from gp_models.errors import InputError
from pipelines.corpus.base import clean
from pipelines.corpus.columns import Wanted, header_likeness
from pipelines.corpus.text_files import open_text

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_LINES = 50

# A cell is a list where JSON gives an author's posts as one.
Row = dict[str, str | list[str]]


class Nested(str):
    """A JSON list of objects, which is no text."""


@dataclass(frozen=True)
class Table:
    """Each row comes with its line number."""

    headers: list[str]
    rows: Iterable[tuple[int, Row]]


def open_table(path: UPath, wanted: Wanted, encoding: str | None) -> Table:
    ending = "." + path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if ending not in _READERS:
        raise InputError(f"Cannot tell the format of {path}. A table's name ends in {', '.join(_READERS)}.")
    return _READERS[ending](path, wanted, encoding)


def _delimited(path: UPath, wanted: Wanted, encoding: str | None) -> Table:
    csv.field_size_limit(2**31 - 1)
    with open_text(path, encoding) as file:
        top = list(islice(file, _HEADER_SEARCH_LINES))
    if not "".join(top).strip():
        raise InputError(f"{path} is empty.")
    # The header is the line, and the delimiter the one, that name most known columns: titles may come first.
    readings = [
        (index, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for index, line in enumerate(top)
        for delimiter in _DELIMITERS
        if line.strip()
    ]
    skipped, delimiter, cells = max(
        readings, key=lambda reading: (header_likeness(reading[2], wanted), -reading[0], len(reading[2]))
    )
    headers = list(map(clean, cells))

    def records() -> Iterator[tuple[int, list[str]]]:
        with open_text(path, encoding) as file:
            lines = islice(file, skipped + 1, None)
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            number = skipped + 2
            try:
                for record in reader:
                    if delimiter == "\t" and any(_holds_rows(cell, len(headers)) for cell in record):
                        raise csv.Error("a quote runs on into the next rows")
                    yield number, record
                    number = skipped + 2 + reader.line_num
            except csv.Error as error:
                raise InputError(
                    f"Line {number} of {path} has broken quoting ({error}). A cell that holds a quote must be "
                    'in quotes itself, with each inner one doubled ("").'
                ) from None

    return Table(headers, _under_headers(records(), headers, path))


def _holds_rows(cell: str, width: int) -> bool:
    """Tab-separated files are often written without quoting, so a post's own quote may swallow whole rows."""
    return 0 < cell.count("\t") == cell.count("\n") * (width - 1)


def _under_headers(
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


def _json_lines(path: UPath, wanted: Wanted, encoding: str | None) -> Table:
    def rows() -> Iterator[tuple[int, Row]]:
        with open_text(path, encoding) as file:
            for number, line in enumerate(file, start=1):
                if not line.isspace():
                    yield number, _json_row(_parse_json(line, f"Line {number} of {path}"), number, path)

    # Any row may bring a new key.
    return Table(list(dict.fromkeys(chain.from_iterable(row for _, row in rows()))), rows())


# Numbers stay as they were written, since they may be ids.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def _parse_json(text: str, where: str) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{where} is not valid JSON: {error}.") from None
    except RecursionError:
        raise InputError(f"{where} is nested too deeply to be a table.") from None


def _json_row(record: Any, number: int, path: UPath, prefix: str = "") -> Row:
    """An inner object's keys become columns such as `user.id`."""
    if not isinstance(record, dict):
        raise InputError(f"Record {number} of {path} is not an object with keys such as author and text.")
    row: Row = {}
    for key, value in record.items():
        header = clean(_cell(prefix + key))
        if isinstance(value, dict):
            row |= _json_row(value, number, path, f"{prefix}{key}.")
        elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
            row[header] = Nested(json.dumps(value))
        else:
            row[header] = list(map(_cell, value)) if isinstance(value, list) else _cell(value)
    return row


def _cell(value: Any) -> str:
    if value is None:
        return ""
    # JSON may hold half of an emoji, which no file or terminal can take.
    return value.encode(errors="replace").decode() if isinstance(value, str) else json.dumps(value)


_READERS: dict[str, Callable[[UPath, Wanted, str | None], Table]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
}
