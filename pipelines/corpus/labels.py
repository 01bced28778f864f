"""Labels in a file of their own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from upath import UPath

from gp_models.author import Author
from gp_models.errors import InputError
from gp_models.files import PathLike, reachable
from pipelines.corpus.base import Corpus, Problems, parse_label
from pipelines.corpus.columns import find_columns, has_column
from pipelines.corpus.pan import parse_truth
from pipelines.corpus.rows import TableOptions, cell_text
from pipelines.corpus.tables import open_table, rows_by_author
from pipelines.corpus.text_files import WrongEncoding, open_lines


@dataclass(frozen=True)
class Labels:
    """An author whom the file lists without a label has None."""

    source: str
    by_author: dict[str, str | None]

    def key(self, author_id: str) -> str | None:
        """How the file spells this id, if it has it. Our own CSV files put an apostrophe before "@name"."""
        return next((each for each in (author_id, f"'{author_id}") if each in self.by_author), None)


def read_labels(file: PathLike, options: TableOptions) -> Labels:
    """A table with an author and a label column, or a PAN truth file."""
    path = reachable(file)
    if not path.is_file():
        raise InputError(f"There is no file {path}. --labels takes a table with the columns author and gender.")
    try:
        # --encoding is there for the corpus, while `sample` writes UTF-8.
        return _read_labels(path, replace(options, encoding=None))
    except WrongEncoding:
        return _read_labels(path, options)


def _read_labels(path: UPath, options: TableOptions) -> Labels:
    if path.suffix.lower() == ".txt":
        with open_lines(path, options.encoding) as lines:
            if ":::" in next(lines, ""):
                return Labels(str(path), {author: label for author, (label, _) in parse_truth(path).items()})
    table = open_table(path, replace(options, text_column=None, sheet=None))
    # --author-column is there for the corpus, and this file may call it otherwise.
    named = options.author_column if has_column(table.headers, "author", options.author_column) else None
    wanted = {"author": named, "label": options.label_column}
    columns = find_columns(table.headers, wanted, list(wanted), str(path), Problems())
    labels: dict[str, str | None] = {}
    for number, author_id, row in rows_by_author(table, columns["author"], path):
        label, earlier = parse_label(cell_text(row, columns["label"])), labels.get(author_id)
        if label and earlier and label != earlier:
            raise InputError(
                f"Author {author_id} is labelled {label} on line {number} of {path}, but {earlier} before. "
                "Give each author one label."
            )
        labels[author_id] = label or earlier
    if not any(labels.values()):
        raise InputError(f"{path} has no labels. Fill in its {columns['label']!r} column.")
    return Labels(str(path), labels)


def with_labels(corpus: Corpus, labels: Labels) -> Corpus:
    def read() -> Iterator[Author]:
        unclaimed = dict(labels.by_author)
        for author in corpus:
            key = labels.key(author.id)
            unclaimed.pop(key or "", None)
            label = labels.by_author[key] if key else None
            if label and author.label and label != author.label:
                raise InputError(
                    f"Author {author.id} is labelled {author.label} in {corpus.source}, but {label} in "
                    f"{labels.source}. Give each author one label."
                )
            yield replace(author, label=label or author.label)
        if len(unclaimed) == len(labels.by_author):
            raise unmatched(labels, list(unclaimed), corpus)
        for author_id in unclaimed:
            corpus.found.add("Labels left out because no author has their id", author_id)

    return replace(corpus, read=read, label_file=labels.source)


def unmatched(labels: Labels, ids: list[str], corpus: Corpus) -> InputError:
    return InputError(
        f"{labels.source} labels {len(ids)} author(s) who are not in {corpus.source}, such as {', '.join(ids[:3])}. "
        "Check that both spell the ids alike: a spreadsheet drops leading zeros unless the column is text."
    )
