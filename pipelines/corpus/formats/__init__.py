"""The first step of reading: a file in any format, or a DataFrame, gives columns."""

import pkgutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import COMPRESSED_ENDINGS
from pipelines.corpus.base import Problems
from pipelines.corpus.formats.expansion import ExpansionLimit
from pipelines.corpus.formats.table import Table
from pipelines.corpus.options import TableOptions
from pipelines.corpus.text_files import Block, line_blocks

# As import strings, since a command needs only one of their libraries.
_DELIMITED, _JSON_LINES = "delimited:read_delimited", "records:read_json_lines"
_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), _DELIMITED),
    ".json": "records:read_json",
    **dict.fromkeys((".jsonl", ".ndjson"), _JSON_LINES),
    ".parquet": "parquet:read_parquet",
    ".xlsx": "workbook:read_workbook",
    **dict.fromkeys((".sav", ".zsav", ".dta"), "frames:read_statistics_file"),
}


def table_ending(path: UPath) -> str | None:
    """Without that of any compression, and None if it is no table's."""
    if path.suffix.lower() not in COMPRESSED_ENDINGS:
        return path.suffix.lower() if path.suffix.lower() in _READERS else None
    # Reddit's dumps have names such as RC_2020-01.zst.
    inner = path.with_suffix("")
    return table_ending(inner) if inner.suffix else ".jsonl"


@dataclass(frozen=True)
class TableFile:
    """Calling it opens the table. With `blocks`, which start with the file's first, it holds only their rows."""

    path: UPath
    options: TableOptions
    blocks: Sequence[Block] = ()

    def __call__(self, problems: Problems) -> Table:
        read = pkgutil.resolve_name(f"{__name__}.{self._reader}")
        read = partial(read, blocks=self.blocks) if self.blocks else read
        table = read(self.path, self.options, problems)
        return replace(table, check_rows=ExpansionLimit.of(self.path).check_rows)

    def blocks_of_whole_rows(self) -> Iterator[Block]:
        """None for a format that cannot be read in parts."""
        from pipelines.corpus.formats.delimited import cut_between_rows

        if self._reader in (_DELIMITED, _JSON_LINES):
            blocks = line_blocks(self.path, self.options.encoding)
            yield from cut_between_rows(blocks) if self._reader == _DELIMITED else blocks

    @property
    def _reader(self) -> str:
        if (ending := table_ending(self.path)) is None:
            raise InputError(
                f"Cannot tell the format of {self.path}. A table's name ends in {', '.join(_READERS)}, "
                f"and may add {', '.join(COMPRESSED_ENDINGS)}."
            )
        return _READERS[ending]
