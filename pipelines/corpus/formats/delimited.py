"""CSV and its kin.

Arrow parses them, but would let a stray quote swallow rows in silence. So it gets only blocks that are well formed.
Python's strict reader takes the others, with their ragged rows, and finds the line of any fault.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv
from upath import UPath

from gp_models.core.author import MAX_CHARACTERS
from gp_models.errors import InputError
from pipelines.corpus.base import Problems, clean
from pipelines.corpus.formats.table import HEADER_SEARCH_LINES, Batch, Table, header_among, matches, table_width
from pipelines.corpus.options import TableOptions
from pipelines.corpus.text_files import Block, as_one_cell, count_byte, line_blocks

_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 100_000
_LONGEST_POST_IN_LINES = 1000


class EndsInsideQuotes(InputError):
    pass


def read_delimited(path: UPath, options: TableOptions, problems: Problems, blocks: Sequence[Block] = ()) -> Table:
    csv.field_size_limit(MAX_CHARACTERS)

    def batches() -> Iterator[Batch]:
        # The end of a block that may lie inside a quoted cell waits for the next one.
        parser, waiting, waiting_line = None, b"", 0
        for line, block in blocks or line_blocks(path, options.encoding):
            if parser is None:
                parser, header_lines = _Parser.of(block, path, options, problems)
                line, block = line + header_lines, (block.split(b"\n", header_lines)[header_lines:] or [b""])[0]
            line, block = (waiting_line, waiting + block) if waiting else (line, block)
            try:
                yield parser.parse(block[: (end := _end_of_rows(block))], line)
            except EndsInsideQuotes:
                end = 0
            if waiting := block[end:]:
                waiting_line = line + count_byte(block, b"\n") - waiting.count(b"\n")
        if parser is None:
            raise InputError(f"{path} is empty.")
        if waiting:
            yield parser.parse(waiting, waiting_line)

    return Table(str(path), batches)


def cut_between_rows(blocks: Iterable[Block]) -> Iterator[Block]:
    """The same lines, in blocks that end where a row seems to end."""
    waiting, line = b"", 1
    for _, lines in blocks:
        block = waiting + lines
        whole, waiting = block[: (end := _end_of_rows(block))], block[end:]
        if whole:
            yield line, whole
        line += count_byte(whole, b"\n")
    if waiting:
        yield line, waiting


def _end_of_rows(block: bytes) -> int:
    """The last line end that no quoted cell runs across, as far as counting quotes can tell."""
    end, quotes = len(block), count_byte(block, b'"')
    for _ in range(_LONGEST_POST_IN_LINES):
        if quotes % 2 == 0:
            return end
        start = block.rfind(b"\n", 0, end - 1) + 1
        end, quotes = start, quotes - block.count(b'"', start, end)
    return len(block)


@dataclass(frozen=True)
class _Parser:
    path: UPath
    delimiter: str
    headers: list[str]
    width: int
    problems: Problems

    @classmethod
    def of(cls, start: bytes, path: UPath, options: TableOptions, problems: Problems) -> tuple["_Parser", int]:
        """Also the number of lines up to the header's end. The delimiter is the one that gives the best header."""
        top = [line.decode()[:_LONGEST_HEADER] for line in islice(io.BytesIO(start), HEADER_SEARCH_LINES)]
        if not (filled := [index for index, line in enumerate(top) if line.strip()]):
            raise InputError(f"{path} is empty.")
        if re.fullmatch(r'("[^"]*" )+"[^"]*"\s*', top[filled[0]]):
            raise InputError(
                f"The cells of {path} are separated by spaces. Save it with commas, as R's write.csv does."
            )
        readings = []
        for delimiter in _DELIMITERS:
            rows = [next(csv.reader([top[index]], delimiter=delimiter, skipinitialspace=True)) for index in filled]
            index, roles = header_among(rows, options)
            readings.append(((roles, -index, len(rows[index])), delimiter, filled[index], rows[index + 1 :][:3]))
        _, delimiter, title_lines, below = max(readings, key=lambda reading: reading[0])
        # A survey's question may hold a line break.
        reader = csv.reader(top[title_lines:], delimiter=delimiter, skipinitialspace=True)
        headers = list(map(clean, next(reader)))
        if below and all(row[0] == str(number) and len(row) == len(headers) + 1 for number, row in enumerate(below, 1)):
            # R's write.table gives its row names no header.
            headers = ["", *headers]
        return cls(path, delimiter, headers, table_width(headers, options), problems), title_lines + reader.line_num

    def parse(self, block: bytes, first_line: int) -> Batch:
        if (columns := self._columns_if_regular(block)) is not None:
            return Batch.of_columns(self.headers, columns, lambda: self._rows(block, first_line)[1])
        return Batch.of_rows(self.headers, *self._rows(block, first_line))

    def _columns_if_regular(self, block: bytes) -> list[pa.StringArray] | None:
        sign, tab = re.escape(self.delimiter).replace("\\\t", "\t"), "\t" * (self.delimiter == "\t")
        cell = f'(?:"(?:[^"{tab}]|"")*"| *(?:[^" {sign}\\n][^{sign}\\n]*)?)'
        if not matches(as_one_cell(block), rf"\A(?:{cell}[{sign}\n])*{cell}\z")[0]:
            return None
        names = list(map(str, range(len(self.headers))))
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(block),
                arrow_csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
                arrow_csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        columns = [column.combine_chunks() for column in table.columns]
        may_repeat_header = self.headers[-1] and pc.any(pc.equal(columns[-1], self.headers[-1])).as_py()
        return None if may_repeat_header else columns

    def _rows(self, block: bytes, first_line: int) -> tuple[list[list[str]], list[int]]:
        """With the line on which each starts."""
        width = self.width
        reader = csv.reader(io.StringIO(block.decode()), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        rows, lines, line = [], [], first_line
        try:
            for cells in reader:
                if self.delimiter == "\t" and any(_holds_rows(cell, len(self.headers)) for cell in cells):
                    raise csv.Error("a quote runs on into the next rows")
                if len(cells) != width:
                    self._check_ragged(cells, width, line)
                # Exports that were joined end to end repeat their header.
                if width == 1 or cells[1:] != self.headers[1:] or self.headers[0] not in cells[0]:
                    rows.append(cells)
                    lines.append(line)
                line = first_line + reader.line_num
        except csv.Error as error:
            cause = str(error)
            if "field limit" in cause:
                cause = f"a cell runs on for more than {MAX_CHARACTERS:,} characters, which is the limit"
            raise (EndsInsideQuotes if "unexpected end" in cause else InputError)(
                f"Line {line} of {self.path} has broken quoting ({cause}). A cell that holds a quote must be "
                'in quotes itself, with each inner one doubled ("").'
            ) from None
        return rows, lines

    def _check_ragged(self, cells: list[str], width: int, line: int) -> None:
        if "".join(cells[width:]).strip():
            raise InputError(
                f"Line {line} of {self.path} has {len(cells)} cells, but the header has {width}. "
                "Put quotes around a text that holds the delimiter."
            )
        if len(cells) < width and "".join(cells).strip():
            kind = "Rows with too few cells, as when a post has a line break but no quotes around it"
            self.problems.add(kind, f"line {line} of {self.path.name}")


def _holds_rows(cell: str, width: int) -> bool:
    """Tab-separated files are often written without quoting, so a post's own quote may swallow whole rows."""
    return 0 < cell.count("\t") == cell.count("\n") * (width - 1)
