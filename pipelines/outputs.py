"""Writing result tables, a batch at a time, and PAN's XML."""

import json
import re
from collections.abc import Iterable
from itertools import chain
from typing import IO, Any
from xml.etree import ElementTree

import pandas as pd
import pyarrow as pa
from upath import UPath

from gp_models.errors import InputError
from gp_models.files import PathLike, as_path, atomic_writer, reachable, safe_name, write_atomically
from pipelines.console import warn
from pipelines.run_folder import is_run_file
from pipelines.shared_storage import refuse_job_folder

TABLE_ENDINGS = (".csv", ".jsonl", ".parquet", ".xlsx")
_LONGEST_CELL, _MOST_ROWS = 32_767, 1_048_576
# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"^(?!-?\d+(?:\.\d+)?$)(?=[=+\-@\t\r])")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def output_path(output: PathLike, *inputs: PathLike | None) -> UPath:
    """Where a result may go: not over what it was made from, nor into a saved run's own files."""
    target = reachable(output)
    refuse_job_folder(target)
    if any(target.resolve() == as_path(each).resolve() for each in inputs if each):
        raise InputError(f"{target} is the corpus itself, or its labels. Choose another -o.")
    if is_run_file(target):
        raise InputError(f"{target} is part of a saved run. Choose another -o.")
    return target


def check_table_name(output: UPath) -> None:
    if output.suffix.lower() not in TABLE_ENDINGS or output.is_dir():
        raise InputError(f"Cannot write a table to {output}. -o takes a file that ends in {', '.join(TABLE_ENDINGS)}.")


def csv_text(table: pd.DataFrame, header: bool = True) -> str:
    table = table.rename(columns=lambda name: _FORMULA.sub("'", name))
    for name in table:
        if pd.api.types.is_bool_dtype(table[name]):
            table[name] = table[name].map({True: "true", False: "false"})
        elif pd.api.types.is_string_dtype(table[name]):
            table[name] = [_FORMULA.sub("'", cell) for cell in table[name]]
    return table.to_csv(index=False, header=header, lineterminator="\n")


def write_table(output: UPath, batches: Iterable[pd.DataFrame], schema: pa.Schema | None = None) -> None:
    """The file appears only when it is whole. `schema` types nested columns, which CSV and xlsx leave out."""
    nested = [field.name for field in schema or () if pa.types.is_nested(field.type)]
    with atomic_writer(output) as file:
        match output.suffix.lower():
            case ".parquet":
                _write_parquet(file, batches, schema)
            case ".xlsx":
                _write_workbook(file, (batch.drop(columns=nested) for batch in batches))
            case ".jsonl":
                for row in chain.from_iterable(batch.to_dict("records") for batch in batches):
                    file.write(json.dumps(row, ensure_ascii=False).encode(errors="replace") + b"\n")
            case _:
                for index, batch in enumerate(batches):
                    file.write(csv_text(batch.drop(columns=nested), header=not index).encode(errors="replace"))


def _write_parquet(file: IO[bytes], batches: Iterable[pd.DataFrame], schema: pa.Schema | None) -> None:
    from pyarrow.parquet import ParquetWriter

    tables = (pa.Table.from_pandas(batch, schema, preserve_index=False) for batch in batches)
    first = next(tables)
    with ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_workbook(file: IO[bytes], batches: Iterable[pd.DataFrame]) -> None:
    """Texts are typed as such, so that no id turns into a number and no post into a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet, rows = workbook.create_sheet(), 1

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", value.encode(errors="replace").decode())[:_LONGEST_CELL])
        text.data_type, text.number_format = "s", "@"
        return text

    for index, batch in enumerate(batches):
        if (rows := rows + len(batch)) > _MOST_ROWS:
            raise InputError(f"A workbook holds at most {_MOST_ROWS:,} rows. Write .csv or .parquet instead.")
        for row in [*([batch.columns] if not index else []), *batch.itertuples(index=False)]:
            sheet.append(list(map(cell, row)))
    workbook.save(file)


def write_pan(output: UPath, batches: Iterable[pd.DataFrame]) -> None:
    """The official scorer counts a missing label as wrong, so each view always carries a best guess."""
    earlier: dict[str, set[str]] = {}
    for batch in batches:
        likeliest = batch.filter(regex="^p_").idxmax(axis=1).str.removeprefix("p_")
        for row, guess in zip(batch.to_dict("records"), likeliest, strict=True):
            folder, name = output / safe_name(row["lang"]), f"{safe_name(row['author'])}.xml"
            if row["lang"] not in earlier:
                earlier[row["lang"]] = _earlier_answers(folder)
            earlier[row["lang"]].discard(name)
            combined = row["gender"] or guess
            values = {
                "id": row["author"],
                "lang": row["lang"],
                "gender_txt": row["gender_text"] or combined,
                "gender_img": row["gender_photos"] or combined,
                "gender_comb": combined,
            }
            answer = ElementTree.Element(
                "author", {key: _NOT_IN_XML.sub("\ufffd", text) for key, text in values.items()}
            )
            write_atomically(folder / name, ElementTree.tostring(answer, "unicode") + "\n")
    if stale := sum(map(len, earlier.values())):
        warn(f"{output} also holds {stale} earlier answers for authors who are not in this corpus.")


def _earlier_answers(folder: UPath) -> set[str]:
    """Only answers may be replaced: a PAN corpus has files of the very same names."""
    files = [file for file in folder.iterdir() if not file.name.startswith(".")] if folder.is_dir() else []
    for file in files:
        if file.suffix != ".xml" or not re.fullmatch(rb'<author [^<]* gender_comb="[^<]*/>\s*', file.read_bytes()):
            raise InputError(f"{folder} holds {file.name}, which is not a prediction. Choose another -o.")
    return {file.name for file in files}
