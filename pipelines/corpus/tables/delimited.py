"""CSV and its kin."""

import csv
from collections.abc import Iterator
from itertools import islice

from upath import UPath

from gp_models.core.author import MAX_CHARACTERS
from gp_models.errors import InputError
from pipelines.corpus.base import clean
from pipelines.corpus.columns import header_likeness
from pipelines.corpus.tables.rows import HEADER_SEARCH_LINES, Table, TableOptions, under_headers
from pipelines.corpus.text_files import open_lines

_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 100_000


def read_delimited(path: UPath, options: TableOptions) -> Table:
    csv.field_size_limit(MAX_CHARACTERS)
    with open_lines(path, options.encoding) as file:
        top = [line[:_LONGEST_HEADER] for line in islice(file, HEADER_SEARCH_LINES)]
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
        readings, key=lambda reading: (header_likeness(reading[2], options.wanted), -reading[0], len(reading[2]))
    )
    headers = list(map(clean, cells))

    def records() -> Iterator[tuple[int, list[str]]]:
        with open_lines(path, options.encoding) as file:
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
                if "field limit" in str(error):
                    error = csv.Error(f"a cell runs on for more than {MAX_CHARACTERS:,} characters, which is the limit")
                raise InputError(
                    f"Line {number} of {path} has broken quoting ({error}). A cell that holds a quote must be "
                    'in quotes itself, with each inner one doubled ("").'
                ) from None

    return Table(headers, under_headers(records(), headers, path))


def _holds_rows(cell: str, width: int) -> bool:
    """Tab-separated files are often written without quoting, so a post's own quote may swallow whole rows."""
    return 0 < cell.count("\t") == cell.count("\n") * (width - 1)
