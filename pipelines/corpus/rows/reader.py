"""One table of a corpus -> its batches, with their roles and authors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from pipelines.corpus.base import Problems
from pipelines.corpus.formats.table import Batch, Table
from pipelines.corpus.options import TableOptions
from pipelines.corpus.rows.cleaning import CleanRows, clean_rows, row_ids
from pipelines.corpus.rows.roles import NoTextColumn, Roles, batches_with_roles

# Opens a table, which then reports to these problems.
OpenTable = Callable[[Problems], Table]


class ParsedBatch(NamedTuple):
    table: Table
    batch: Batch
    roles: Roles
    ids: pa.DictionaryArray


@dataclass(frozen=True)
class TableReader:
    """`source` is the corpus's. `known_headers` has, by table, the columns that were met so far."""

    source: str
    options: TableOptions
    has_several_tables: bool
    known_headers: dict[str, list[str]] = field(default_factory=dict)

    def batches(self, open_table: OpenTable, problems: Problems) -> Iterator[ParsedBatch]:
        table, rows_before = open_table(problems), 0
        prefix = f"{table.source.removeprefix(self.source).lstrip('/')}:" if self.has_several_tables else ""
        try:
            known_headers = self.known_headers.get(table.source, ())
            for batch, roles in batches_with_roles(table, self.options, ["text"], known_headers):
                yield ParsedBatch(table, batch, roles, row_ids(batch, roles, table, rows_before, prefix))
                rows_before += batch.size
        except NoTextColumn:
            # An export's folder also holds lists of users and the like.
            problems.add("Tables left out because they have no text column", table.source)
            raise

    def clean(self, parsed: ParsedBatch, problems: Problems) -> CleanRows:
        return clean_rows(*parsed, self.options.keep_reposts, problems)

    def note_headers(self, source: str, headers: list[str]) -> None:
        self.known_headers[source] = list(dict.fromkeys([*self.known_headers.get(source, ()), *headers]))
