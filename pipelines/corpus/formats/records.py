"""Tables whose rows are objects: JSON and JSON Lines. An inner object's keys become columns such as `user.id`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json
from upath import UPath

from gp_models.errors import InputError
from pipelines.corpus.base import Problems, clean
from pipelines.corpus.formats.documents import records_in, unpacked
from pipelines.corpus.formats.expansion import ExpansionLimit
from pipelines.corpus.formats.table import BATCH_ROWS, Batch, Table, as_text
from pipelines.corpus.layouts.layout import Layout, candidate_layouts
from pipelines.corpus.options import TableOptions
from pipelines.corpus.text_files import Block, count_byte, line_blocks

_MAX_DEPTH = 100
# One JSON document has to be in memory whole.
_LONGEST_DOCUMENT = 500_000_000
_DOCUMENTS_TO_RECOGNISE, _RECORDS_TO_RECOGNISE = 100, 1000
# Numbers stay as they were written, since they may be ids.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_ARROW_TYPES = {str: pa.string(), type(None): pa.string(), int: pa.int64(), bool: pa.bool_()}

Keys = tuple[str, ...]


def read_json_lines(path: UPath, options: TableOptions, problems: Problems, blocks: Sequence[Block] = ()) -> Table:
    def batches() -> Iterator[Batch]:
        container = None
        for first_line, block in blocks or line_blocks(path, options.encoding):
            if first_line > 1 and not container and (batch := _flat_batch(block, first_line)):
                yield batch
                continue
            documents, lines = _parse_lines(block, first_line, path, problems)
            container = _container_of(documents, options) if first_line == 1 else container
            if container:
                by_line = [unpacked(document, container) or [document] for document in documents]
                lines = [line for line, records in zip(lines, by_line, strict=True) for _ in records]
                documents = list(chain.from_iterable(by_line))
            yield _batch(documents, lines, path)

    return Table(str(path), batches, is_json=True)


def read_json(path: UPath, options: TableOptions, problems: Problems) -> Table:
    limit, content = ExpansionLimit.of(path), bytearray()
    for _, chunk in line_blocks(path, options.encoding, min(_LONGEST_DOCUMENT, 2 * limit.most_bytes)):
        # Many exports name JSON Lines so.
        if not content and _starts_with_lines(chunk):
            return read_json_lines(path, options, problems)
        content += chunk
        limit.check_bytes(len(content))
        if len(content) > _LONGEST_DOCUMENT:
            raise InputError(f"{path} has more than {_LONGEST_DOCUMENT:,} bytes. Save it as .jsonl, a record a line.")
    if not content.strip():
        raise InputError(f"{path} is empty.")

    def batches() -> Iterator[Batch]:
        document = _parse(content.decode(), str(path))
        documents = document if isinstance(document, list) else [document]
        if container := _container_of(documents, options):
            records = [record for page in documents for record in unpacked(page, container)]
        else:
            records = records_in(document, options, str(path))
        for start in range(0, len(records), BATCH_ROWS):
            yield _batch(records[start : start + BATCH_ROWS], range(start + 1, len(records) + 1), path)

    return Table(str(path), batches, is_json=True)


def _starts_with_lines(chunk: bytes) -> bool:
    first, _, rest = chunk.lstrip().partition(b"\n")
    try:
        return bool(rest.strip()) and isinstance(_parse(first.decode(), ""), dict)
    except InputError:
        return False


def _flat_batch(block: bytes, first_line: int) -> Batch | None:
    """Arrow's parser is far faster, but takes only records that are all like the first, with nothing to round."""
    count = count_byte(block, b"\n")
    try:
        first = json.loads(block[: block.index(b"\n")])
        schema = pa.schema({key: _ARROW_TYPES[type(value)] for key, value in first.items()})
        table = arrow_json.read_json(
            pa.py_buffer(block),
            arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        # Half of an emoji is no UTF-8.
        table.validate(full=True)
    except (ValueError, KeyError, AttributeError, RecursionError):
        return None
    if len(table) != count or not block.endswith(b"\n"):
        return None
    columns = [column.combine_chunks() for column in table.columns]
    return Batch.of_columns(list(map(clean, first)), columns, lambda: range(first_line, first_line + count))


def _parse_lines(block: bytes, first_line: int, path: UPath, problems: Problems) -> tuple[list[Any], Sequence[int]]:
    """The documents and their line numbers."""
    count = count_byte(block, b"\n") + (not block.endswith(b"\n"))
    try:
        # As one array, which spares a call per line.
        documents = _parse((b"[" + block.replace(b"\n", b",", count - 1) + b"]").decode(), "")
        if len(documents) == count:
            return documents, range(first_line, first_line + count)
    except InputError:
        pass
    documents, lines = [], []
    for line, text in enumerate(block.decode().split("\n"), start=first_line):
        try:
            if text.strip():
                documents.append(_parse(text, f"Line {line} of {path}"))
                lines.append(line)
        except InputError:
            # A collector that is stopped leaves a last line without its end. One whole line is no sign of a collector.
            if block.endswith(b"\n") or line < max(3, first_line + count - 1):
                raise
            problems.add("Last lines left out because they are cut off", f"line {line} of {path.name}")
    return documents, lines


def _container_of(documents: list[Any], options: TableOptions) -> Layout | None:
    """The layout whose records lie inside these documents, such as pages of an API's answers."""
    for layout in candidate_layouts(options.layout):
        records = [record for page in documents[:_DOCUMENTS_TO_RECOGNISE] for record in unpacked(page, layout)]
        if records and (
            options.layout or layout.recognises(list(_paths(records[:_RECORDS_TO_RECOGNISE])), is_json=True)
        ):
            return layout
    return None


def _batch(records: list[Any], lines: Sequence[int], path: UPath) -> Batch:
    if set(map(type, records)) - {dict}:
        line = next(line for line, record in zip(lines, records, strict=False) if not isinstance(record, dict))
        raise InputError(f"Record {line} of {path} is not an object with keys such as author and text.")
    try:
        paths = _paths(records)
    except RecursionError:
        raise _too_deep(str(path)) from None

    def cells(header: str) -> list[Any]:
        first, *inner = paths[header]
        values = [record.get(first) for record in records]
        for key in inner:
            values = [value.get(key) if type(value) is dict else None for value in values]
        return values

    return Batch(len(records), list(paths), cells, lambda: lines)


def _paths(records: list[dict[str, Any]], parents: Keys = ()) -> dict[str, Keys]:
    """Each column's header, and the keys that lead to it."""
    if len(parents) >= _MAX_DEPTH:
        raise RecursionError
    objects, with_values = defaultdict(list), set()
    if dict in set(map(type, chain.from_iterable(map(dict.values, records)))):
        for key, value in chain.from_iterable(map(dict.items, records)):
            if type(value) is dict:
                objects[key].append(value)
            elif value is not None:
                with_values.add(key)
    paths: dict[str, Keys] = {}
    for key in dict.fromkeys(chain.from_iterable(records)):
        if key in with_values or key not in objects:
            paths[clean(as_text(".".join((*parents, key))))] = (*parents, key)
        if key in objects:
            paths |= _paths(objects[key], (*parents, key))
    return paths


def _parse(text: str, where: str) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{where} is not valid JSON: {error}.") from None
    except RecursionError:
        raise _too_deep(where) from None


def _too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested more than {_MAX_DEPTH} deep, which is the limit.")
