"""The first step of reading: a file in any format, or a DataFrame, gives columns."""

import pkgutil
from dataclasses import replace

from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import COMPRESSED_ENDINGS
from pipelines.corpus.base import Problems
from pipelines.corpus.formats.expansion import ExpansionLimit
from pipelines.corpus.formats.table import Table
from pipelines.corpus.options import TableOptions

# As import strings, since a command needs only one of their libraries.
_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), "delimited:read_delimited"),
    ".json": "records:read_json",
    **dict.fromkeys((".jsonl", ".ndjson"), "records:read_json_lines"),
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


def open_table(path: UPath, options: TableOptions, problems: Problems) -> Table:
    if (ending := table_ending(path)) is None:
        raise InputError(
            f"Cannot tell the format of {path}. A table's name ends in {', '.join(_READERS)}, "
            f"and may add {', '.join(COMPRESSED_ENDINGS)}."
        )
    table = pkgutil.resolve_name(f"{__name__}.{_READERS[ending]}")(path, options, problems)
    return replace(table, check_rows=ExpansionLimit.of(path).check_rows)
