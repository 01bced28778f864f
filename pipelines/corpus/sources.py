"""What CORPUS stands for: a table, a DataFrame, or the files of a folder or a pattern."""

import glob
import re
from dataclasses import replace

from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import files_under, is_local
from pipelines.compute.options import ComputeOptions
from pipelines.corpus.base import Corpus
from pipelines.corpus.formats import TableFile, table_ending
from pipelines.corpus.formats.text_folder import read_text_files
from pipelines.corpus.layouts.columns import roles_named
from pipelines.corpus.layouts.layout import candidate_layouts
from pipelines.corpus.options import TableOptions
from pipelines.corpus.rows.reader import OpenTable
from pipelines.corpus.rows.tables import read_tables
from pipelines.corpus.text_files import text_lines

_KINDS = "CORPUS is a table, a quoted pattern of tables, or a folder: of tables, of a .txt file per author, or PAN's."


def read_files(source: UPath, options: TableOptions, labels_file: str | None, cluster: ComputeOptions) -> Corpus:
    if source.is_file():
        return read_tables(str(source), [TableFile(source, options)], options, cluster)
    files = [file for file in _files_of(source) if str(file) != labels_file]
    companions = _companions(files, options)
    tables = [file for file in files if table_ending(file) and file not in companions]
    texts = [file for file in tables if file.suffix.lower() == ".txt"]
    openers: list[OpenTable]
    # Beside a few tables, a .txt file is a README.
    if 2 * len(texts) > len(tables) and not _starts_with_headers(texts[0], options):
        used, openers = texts, [lambda _: read_text_files(texts, str(source), options)]
    else:
        used = [
            file for file in tables if (_starts_with_headers(file, options) if file in texts else file.stat().st_size)
        ]
        openers = [TableFile(file, options) for file in used]
    if not used:
        raise InputError(f"{source} is not a PAN corpus, and holds no table or .txt file. {_KINDS}")
    corpus = read_tables(str(source), openers, options, cluster)
    for file in sorted(set(files) - set(used)):
        corpus.problem_log.add("Files left out because they are no tables of this corpus", file.name)
    return replace(corpus, files=list(map(str, used)))


def _files_of(source: UPath) -> list[UPath]:
    if source.is_dir():
        return files_under(source)
    found = glob.glob(source.path, recursive=True) if is_local(source) else source.fs.glob(source.path)
    if not (files := [file for file in map(source.with_segments, sorted(found)) if file.is_file()]):
        raise InputError(f"There is no file or folder {source}. {_KINDS}")
    return files


def _companions(files: list[UPath], options: TableOptions) -> set[UPath]:
    """The files that an export keeps beside its posts, such as an index."""
    beside = {
        name: others for layout in candidate_layouts(options.layout) for name, others in layout.companions.items()
    }
    return {file.with_name(name) for file in files for name in beside.get(file.name, ())}


def _starts_with_headers(file: UPath, options: TableOptions) -> bool:
    return roles_named(re.split(r"[,;\t|]", next(text_lines(file, options.encoding), "")), options.named) > 1
