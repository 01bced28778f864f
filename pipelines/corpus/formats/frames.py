"""Tables that another library holds: DataFrames of pandas and Polars, and the files of SPSS and Stata."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Protocol, runtime_checkable

import pandas as pd
import pyarrow as pa
from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import open_bytes
from pipelines.corpus.base import Problems, clean
from pipelines.corpus.formats.table import BATCH_ROWS, Batch, Cells, Table
from pipelines.corpus.options import TableOptions


@runtime_checkable
class DataFrame(Protocol):
    """Of pandas, Polars, or any other library that offers its table to Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def read_frame(frame: DataFrame, source: str = "the DataFrame", questions: Mapping[str, str] | None = None) -> Table:
    if isinstance(frame, pd.DataFrame):
        return Table(source, partial(_pandas_batches, frame), questions=questions or {})
    table = pa.table(frame)
    return Table(source, lambda: arrow_batches(table.to_batches(BATCH_ROWS)))


def read_statistics_file(path: UPath, options: TableOptions, problems: Problems) -> Table:
    """Codes are read as their value labels."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if ".dta" in path.name.lower() else pyreadstat.read_sav
    try:
        with open_bytes(path) as file:
            frame, about = read(file, apply_value_formats=True, formats_as_category=False, encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{path} is not a whole SPSS or Stata file, or needs --encoding ({error}).") from None
    return read_frame(frame, str(path), {name: label for name, label in about.column_names_to_labels.items() if label})


def arrow_batches(record_batches: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
    start = 1
    for record_batch in record_batches:
        columns = zip(record_batch.schema.names, record_batch.columns, strict=True)
        yield _flat_batch(columns, range(start, start := start + len(record_batch)))


def _pandas_batches(frame: pd.DataFrame) -> Iterator[Batch]:
    # An index with a name may be the author.
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named_levels) if named_levels else frame
    for start in range(0, len(frame) if len(frame.columns) else 0, BATCH_ROWS):
        part = frame.iloc[start : start + BATCH_ROWS]
        yield _flat_batch(
            ((str(name), _cells(column)) for name, column in part.items()), range(start + 1, len(frame) + 1)
        )


def _cells(column: pd.Series) -> Cells:
    with suppress(pa.ArrowException, UnicodeError, OverflowError):
        array = pa.array(column, from_pandas=True)
        return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    # A column of objects may mix types.
    return column.astype(object).where(column.notna(), None).tolist()


def _flat_batch(columns: Iterable[tuple[str, Cells]], lines: range) -> Batch:
    """A struct's fields become columns such as `user.id`."""
    headers, flat, waiting = [], [], list(columns)
    while waiting:
        name, cells = waiting.pop(0)
        if isinstance(cells, pa.StructArray):
            waiting[:0] = zip((f"{name}.{field.name}" for field in cells.type), cells.flatten(), strict=True)
        else:
            headers.append(clean(name))
            flat.append(cells)
    return Batch.of_columns(headers, flat, lambda: lines)
