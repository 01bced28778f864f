"""Reading on a cluster: its workers parse and clean the tables, and this process only gathers the authors' own words.

A file in an object store goes to a worker whole. A larger one, or one that only this machine may see, goes in parts of
whole rows, if its format allows that. Each part starts with the file's first block, which settles how it is read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, islice

from gp_models.errors import InputError
from gp_models.system.files import batched, is_local
from pipelines.compute.runtime import Runtime
from pipelines.compute.streams import map_batches
from pipelines.corpus.base import Problems
from pipelines.corpus.formats import TableFile
from pipelines.corpus.formats.delimited import EndsInsideQuotes
from pipelines.corpus.rows.cleaning import CleanRows
from pipelines.corpus.rows.reader import OpenTable, TableReader
from pipelines.corpus.rows.roles import NoTextColumn, OtherRoles, Roles, essentials

# A worker holds a file's clean rows in memory, and this process a round of parts.
_LARGEST_WHOLE_FILE, _BLOCKS_PER_PART, _PARTS_PER_ROUND = 250_000_000, 4, 8


class CutInsideCell(Exception):
    """Stray quotes hid that a part ends inside a quoted cell. Only reading from the start tells where rows end."""


@dataclass(frozen=True)
class _Outcome:
    """An error comes back as a value, so that it is the first one in the corpus that the user sees."""

    rows: list[CleanRows]
    problems: Problems
    error: Exception | None = None

    def unpacked(self, problems: Problems) -> Iterator[CleanRows]:
        problems.add_all(self.problems)
        if self.error:
            raise self.error
        yield from self.rows


def read_on_workers(
    reader: TableReader, tables: Sequence[OpenTable], problems: Problems, runtime: Runtime
) -> Iterator[Iterator[CleanRows]]:
    """The clean rows of each table in turn."""
    for go_whole, some in groupby(tables, lambda table: len(tables) > 1 and _can_go_whole(table)):
        if go_whole:
            for _, outcome in map_batches(partial(_read, reader, 0), some, "Reading", runtime):
                yield outcome.unpacked(problems)
        else:
            yield from (_in_parts(reader, table, problems, runtime) for table in some)


def _can_go_whole(table: OpenTable) -> bool:
    return (
        isinstance(table, TableFile) and not is_local(table.path) and table.path.stat().st_size <= _LARGEST_WHOLE_FILE
    )


def _in_parts(reader: TableReader, table: OpenTable, problems: Problems, runtime: Runtime) -> Iterator[CleanRows]:
    blocks = table.blocks_of_whole_rows() if isinstance(table, TableFile) else iter(())
    start = list(islice(blocks, 2))
    head = replace(table, blocks=start[:1]) if isinstance(table, TableFile) and len(start) == 2 else None
    if head is None or (roles := _roles_for_parts(reader, head)) is None:
        yield from (reader.clean(parsed, problems) for parsed in reader.batches(table, problems))
        return
    yield from (reader.clean(parsed, problems) for parsed in reader.batches(head, problems))
    parts = (replace(head, blocks=[start[0], *own]) for own in batched(chain(start[1:], blocks), _BLOCKS_PER_PART))
    for _, outcome in map_batches(partial(_read, reader, 1), parts, "Reading", runtime, most_at_once=_PARTS_PER_ROUND):
        if isinstance(outcome.error, EndsInsideQuotes):
            raise CutInsideCell
        yield from outcome.unpacked(problems)
    # Columns that no one part had together may change how all must be read.
    final = next(reader.batches(head, Problems()))
    if essentials(final.roles) != essentials(roles):
        raise OtherRoles(final.table.source, final.roles.headers)


def _roles_for_parts(reader: TableReader, head: TableFile) -> Roles | None:
    """None if the first block is no batch of its own, or if authors go by their row numbers, which a part lacks."""
    try:
        if len(list(head(Problems()).batches())) != 1:
            return None
        first = next(reader.batches(head, Problems()), None)
    except (NoTextColumn, EndsInsideQuotes):
        return None
    return first.roles if first and first.roles.columns["author"] else None


def _read(reader: TableReader, batches_to_skip: int, table: OpenTable) -> _Outcome:
    problems = Problems()
    try:
        batches = islice(reader.batches(table, problems), batches_to_skip, None)
        return _Outcome([reader.clean(parsed, problems).detached() for parsed in batches], problems)
    except (InputError, OtherRoles) as error:
        return _Outcome([], problems, error)
