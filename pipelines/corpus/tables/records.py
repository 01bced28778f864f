"""Tables whose rows are objects: JSON and JSON Lines."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from upath import UPath

from gp_models.errors import InputError
from pipelines.corpus.base import clean
from pipelines.corpus.columns import has_column
from pipelines.corpus.tables.expansion import ExpansionLimit
from pipelines.corpus.tables.rows import Nested, Row, Table, TableOptions, as_text
from pipelines.corpus.text_files import open_lines, open_text

_MAX_DEPTH = 100
# One JSON document has to be in memory whole.
_LONGEST_DOCUMENT = 500_000_000
# Numbers stay as they were written, since they may be ids.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)

Records = Callable[[], Iterable[tuple[int, Any]]]


def read_json_lines(path: UPath, options: TableOptions) -> Table:
    def records() -> Iterator[tuple[int, Any]]:
        with open_lines(path, options.encoding) as lines:
            for number, line in enumerate(lines, start=1):
                if not line.isspace():
                    yield number, _parse(_JSON.decode, line, f"Line {number} of {path}")

    return _table(records, path)


def read_json(path: UPath, options: TableOptions) -> Table:
    limit = ExpansionLimit.of(path)
    with open_text(path, options.encoding) as file:
        text = file.read(min(_LONGEST_DOCUMENT, limit.most_bytes + 1))
    limit.check_bytes(len(text))
    if len(text) == _LONGEST_DOCUMENT:
        raise InputError(f"{path} has more than {_LONGEST_DOCUMENT:,} characters. Save it as .jsonl, a record a line.")
    if not (text := text.strip()):
        raise InputError(f"{path} is empty.")
    document, end = _parse(_JSON.raw_decode, text, str(path))
    if end < len(text):
        # Many exports name JSON Lines so.
        return read_json_lines(path, options)
    records = _records_in(document, options, path)
    return _table(lambda: enumerate(records, start=1), path)


def _records_in(document: Any, options: TableOptions, path: UPath) -> list[Any]:
    """The usual shapes: a list of rows, bare or under one key; one row; columns; or rows or posts by author."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    roles = {role for role, named in options.wanted.items() if has_column(list(document), role, named)}
    lists = [key for key, value in document.items() if isinstance(value, list) and value]
    tables = [key for key in lists if isinstance(document[key][0], dict)]
    # One key that names a column may as well be an author's id.
    if len(roles) > 1 or (roles and len(document) == 1 and not tables):
        return _from_columns(document)
    if len(tables) == len(lists) == 1:
        return document[tables[0]]
    if not tables or not has_column(list(document[tables[0]][0]), "author", options.author_column):
        keyed = ((key, item) for key, value in document.items() for item in (value if key in tables else [value]))
        return [_of_author(key, item if isinstance(item, dict) else {"text": item}, options) for key, item in keyed]
    raise InputError(f"{path} has several lists of records: {', '.join(lists[:5])}. Save them as one list of rows.")


def _from_columns(document: dict[str, Any]) -> list[Any]:
    values = list(document.values())
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return [{key: value[row] for key, value in document.items()} for row in values[0]]
    return [document]


def _of_author(key: str, row: dict[str, Any], options: TableOptions) -> dict[str, Any]:
    return row if has_column(list(row), "author", options.author_column) else {"author": key, **row}


def _table(records: Records, path: UPath) -> Table:
    # Any row may bring a new key.
    headers = dict.fromkeys(chain.from_iterable(row for _, row in record_rows(records, path)))
    return Table(list(headers), record_rows(records, path))


def record_rows(records: Records, path: UPath) -> Iterator[tuple[int, Row]]:
    for number, record in records():
        if not isinstance(record, dict):
            raise InputError(f"Record {number} of {path} is not an object with keys such as author and text.")
        try:
            yield number, _flattened(record)
        except RecursionError:
            raise _too_deep(f"Record {number} of {path}") from None


def _flattened(record: dict[str, Any], prefix: str = "", depth: int = 1) -> Row:
    """An inner object's keys become columns such as `user.id`."""
    if depth > _MAX_DEPTH:
        raise RecursionError
    row: Row = {}
    for key, value in record.items():
        header = clean(as_text(prefix + key))
        if isinstance(value, dict):
            row |= _flattened(value, f"{prefix}{key}.", depth + 1)
        elif not isinstance(value, list):
            row[header] = as_text(value)
        elif any(isinstance(item, dict | list) for item in value):
            row[header] = Nested(json.dumps(value, default=str))
        else:
            row[header] = list(map(as_text, value))
    return row


def _parse(decode: Callable[[str], Any], text: str, where: str) -> Any:
    try:
        return decode(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{where} is not valid JSON: {error}.") from None
    except RecursionError:
        raise _too_deep(where) from None


def _too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested more than {_MAX_DEPTH} deep, which is the limit.")
