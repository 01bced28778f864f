"""Parquet files, which are measured before they are read: they store a repeated value only once."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile
from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import open_bytes
from pipelines.corpus.base import Problems
from pipelines.corpus.formats.expansion import ExpansionLimit
from pipelines.corpus.formats.frames import arrow_batches
from pipelines.corpus.formats.table import BATCH_ROWS, Batch, Table
from pipelines.corpus.options import TableOptions

_BATCH_BYTES = 16_000_000
# Measuring reads the texts a second time, which is not worth it where the limit is in gigabytes anyway.
_LARGEST_MEASURED_FILE = 10_000_000


def read_parquet(path: UPath, options: TableOptions, problems: Problems) -> Table:
    def batches() -> Iterator[Batch]:
        with open_bytes(path) as file:
            try:
                parquet = ParquetFile(file)
                size = _expanded_size(file, parquet, ExpansionLimit.of(path))
                batch_rows = min(BATCH_ROWS, 1 + _BATCH_BYTES * parquet.metadata.num_rows // (size + 1))
                yield from arrow_batches(parquet.iter_batches(batch_rows, use_threads=False))
            except pa.ArrowException as error:
                raise InputError(f"{path} is not a whole Parquet file: {error}") from None

    return Table(str(path), batches)


def _expanded_size(file: IO[bytes], parquet: ParquetFile, limit: ExpansionLimit) -> int:
    """About the bytes of all cells. It stops with an error as soon as they pass the limit."""
    metadata, total = parquet.metadata, 0
    for column in range(metadata.num_columns):
        chunks = [metadata.row_group(group).column(column) for group in range(metadata.num_row_groups)]
        values = sum(chunk.num_values for chunk in chunks)
        stored = sum(chunk.total_uncompressed_size for chunk in chunks)
        limit.check_rows(values, "rows or list items")
        limit.check_bytes(total + stored)
        schema = parquet.schema.column(column)
        if schema.physical_type != "BYTE_ARRAY" or limit.file_size > _LARGEST_MEASURED_FILE:
            # `length` is that of a binary value of fixed width, and otherwise 0.
            limit.check_bytes(total := total + max(stored, values * schema.length))
            continue
        for group in range(metadata.num_row_groups):
            for size in _text_sizes(file, metadata, group, column):
                limit.check_bytes(total := total + size)
    return total


def _text_sizes(file: IO[bytes], metadata: Any, group: int, column: int) -> Iterator[int]:
    """The bytes of one column's texts in one row group, a part at a time, without spelling out repeats."""
    chunk = metadata.row_group(group).column(column)
    is_json = metadata.schema.column(column).logical_type.type == "JSON"
    columns = [chunk.path_in_schema]
    if is_json or any(encoding.startswith("DELTA") for encoding in chunk.encodings):
        # These cannot be read as a dictionary, but no value is longer than what the chunk stores.
        rows = 1 + _BATCH_BYTES // (chunk.total_uncompressed_size + 1)
        batches = ParquetFile(file, metadata=metadata).iter_batches(rows, [group], columns, use_threads=False)
        yield from (batch.nbytes for batch in batches)
    else:
        parquet = ParquetFile(file, metadata=metadata, read_dictionary=columns)
        for array in parquet.read_row_group(group, columns, use_threads=False).columns:
            yield from map(_spelled_out_size, array.chunks)


def _spelled_out_size(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices), min_count=0).as_py()
    if isinstance(array, pa.StructArray):
        return sum(map(_spelled_out_size, array.flatten()))
    if isinstance(array, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return _spelled_out_size(array.values)
    return array.nbytes
