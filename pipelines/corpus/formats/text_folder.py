"""A folder with a .txt file per author, and a post per line."""

from collections.abc import Iterator, Sequence

from upath import UPath

from gp_models.system.files import batched, valid_text
from pipelines.corpus.formats.table import Batch, Table
from pipelines.corpus.options import TableOptions
from pipelines.corpus.text_files import text_lines

_FILES_AT_ONCE = 200


def read_text_files(files: Sequence[UPath], source: str, options: TableOptions) -> Table:
    """The column `folder` has each file's folder, which may be its label."""
    ids = [file.stem for file in files]
    if len(set(ids)) < len(ids):
        # Such as female/1.txt and male/1.txt.
        shared_parts = next(
            at for at, parts in enumerate(zip(*(file.parts for file in files), strict=False)) if len(set(parts)) > 1
        )
        ids = ["/".join(file.with_suffix("").parts[shared_parts:]) for file in files]

    def batches() -> Iterator[Batch]:
        for part in batched(zip(ids, files, strict=True), _FILES_AT_ONCE):
            rows = [
                (valid_text(author), line, valid_text(file.parent.name))
                for author, file in part
                for line in list(text_lines(file, options.encoding)) or [""]
            ]
            yield Batch.of_rows(["author", "text", "folder"], rows, [1] * len(rows))

    return Table(source, batches)
