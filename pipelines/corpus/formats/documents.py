"""Finding the records in a JSON document: where a layout says that they are, or by the document's shape."""

from typing import Any

from gp_models.errors import InputError
from pipelines.corpus.layouts.columns import likely_columns, roles_named
from pipelines.corpus.layouts.layout import Layout
from pipelines.corpus.options import TableOptions

Record = dict[str, Any]


def unpacked(document: Any, layout: Layout) -> list[Record]:
    """The records under the layout's `rows`, completed from the rest of the document."""
    by_path = {path: objects for path in layout.rows if (objects := _objects_at(document, path))}
    # An object that holds records is none itself.
    innermost = [path for path in by_path if not any(other.startswith(f"{path}.") for other in by_path)]
    records = [record for path in innermost for record in by_path[path]]
    if layout.replies:
        # The list grows meanwhile, so this reaches any depth.
        for record in records:
            records.extend(_objects_at(record, layout.replies))
    if join := layout.join:
        items = {str(item.get(join.key)): item for item in _objects_at(document, join.items)}
        keys = (str(record.get(join.by)) for record in records)
        records = [
            {join.into: items[key], **record} if key in items else record
            for key, record in zip(keys, records, strict=True)
        ]
    for name, value in layout.nulls.items():
        records = [{**record, name: value} if record.get(name, "") is None else record for record in records]
    if key := layout.pieces:
        records = [
            {**record, key: _joined(record[key])} if isinstance(record.get(key), list) else record for record in records
        ]
    return records


def _objects_at(document: Any, path: str) -> list[Record]:
    """The path goes through lists at any level."""
    objects = [document] if isinstance(document, dict) else []
    for key in path.split("."):
        values = (parent.get(key) for parent in objects)
        objects = [
            item
            for value in values
            for item in (value if isinstance(value, list) else [value])
            if isinstance(item, dict)
        ]
    return objects


def _joined(pieces: list[Any]) -> str:
    """Rich text as plain text. A quotation is marked as in Markdown, so that it is cut and counted like any other."""

    def plain(piece: Any) -> str:
        if not isinstance(piece, dict):
            return str(piece)
        text = str(piece.get("text", ""))
        return "\n> " + text.replace("\n", "\n> ") + "\n" if piece.get("type") == "blockquote" else text

    return "".join(map(plain, pieces))


def records_in(document: Any, options: TableOptions, source: str) -> list[Any]:
    """The usual shapes: a list of rows, bare or under one key; one row; columns; or rows or posts by author."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    roles = roles_named(list(document), options.named)
    lists = [key for key, value in document.items() if isinstance(value, list) and value]
    tables = [key for key in lists if isinstance(document[key][0], dict)]
    # One key that names a column may as well be an author's id.
    if roles > 1 or (roles and len(document) == 1 and not tables):
        return _from_columns(document)
    if len(tables) == len(lists) == 1:
        return document[tables[0]]
    if tables and _names_author(document[tables[0]][0], options):
        raise InputError(
            f"{source} has several lists of records: {', '.join(lists[:5])}. Save them as one list of rows."
        )
    records = []
    for author, value in document.items():
        for item in value if author in tables else [value]:
            record = item if isinstance(item, dict) else {"text": item}
            records.append(record if _names_author(record, options) else {"author": author, **record})
    return records


def _from_columns(document: Record) -> list[Record]:
    columns = list(document.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    if all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return [{key: column[row] for key, column in document.items()} for row in columns[0]]
    return [document]


def _names_author(record: Record, options: TableOptions) -> bool:
    return bool(likely_columns(list(record), "author", options.author_column))
