"""A table with a row per post or per author -> authors."""

import pkgutil
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from upath import UPath

from gp_models.core.author import UNKNOWN_LANGUAGE, Author, check_length
from gp_models.errors import InputError
from pipelines.corpus.base import Corpus, Problems, clean, language_code
from pipelines.corpus.columns import find_column, find_columns, guessed_label_column
from pipelines.corpus.label_column import LabelColumn, TwoLabels
from pipelines.corpus.tables.expansion import ExpansionLimit
from pipelines.corpus.tables.post_store import PostStore
from pipelines.corpus.tables.rows import Nested, Row, Table, TableOptions, cell_text

# What a spreadsheet makes of a long number, such as 1.23457E+18.
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")
# Our own CSV files put an apostrophe before "@name", which a spreadsheet would otherwise run as a formula.
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
_READERS = {
    ".csv": "delimited:read_delimited",
    ".tsv": "delimited:read_delimited",
    ".txt": "delimited:read_delimited",
    ".json": "records:read_json",
    ".jsonl": "records:read_json_lines",
    ".ndjson": "records:read_json_lines",
    ".parquet": "parquet:read_parquet",
    ".xlsx": "workbook:read_workbook",
}


@dataclass
class _Profile:
    """What the rows say of one author, besides their posts."""

    number: int
    characters: int = 0
    languages: Counter[str] = field(default_factory=Counter)
    columns: dict[str, str] = field(default_factory=dict)


def open_table(path: UPath, options: TableOptions) -> Table:
    ending = "." + path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if ending not in _READERS:
        raise InputError(f"Cannot tell the format of {path}. A table's name ends in {', '.join(_READERS)}.")
    return pkgutil.resolve_name(f"pipelines.corpus.tables.{_READERS[ending]}")(path, options)


def read_table(path: UPath, options: TableOptions, guess_labels: bool = True) -> Corpus:
    """Without `guess_labels`, a column named `label` or `class` is not taken for the gender."""
    problems, table, wanted = Problems(), open_table(path, options), options.wanted
    if (guess := guessed_label_column(table.headers, options.label_column)) is not None:
        author = find_columns(table.headers, {"author": options.author_column}, [], str(path), Problems()).get("author")
        if not (guess_labels and _is_one_per_author(path, options, guess, author)):
            del wanted["label"]
    columns = find_columns(table.headers, wanted, ["text"], str(path), problems) if table.headers else {}
    if "author" not in columns:
        problems.add("Tables without an author column, where each row is its own author", path.name)

    profiles: dict[str, _Profile] = {}
    label_column = LabelColumn(str(path), options.label_map, options.label_column)
    posts = PostStore(_collect(table, columns, profiles, label_column, path), str(path))
    if not profiles:
        raise InputError(f"{path} has no rows.")
    labels = label_column.by_author()

    def read() -> Iterator[Author]:
        for author_id, profile in profiles.items():
            if not (texts := posts.posts_of(profile.number)):
                problems.add("Authors without any post", author_id)
            if len(profile.languages) > 1:
                problems.add("Authors in several languages, each kept whole under their commonest", author_id)
            lang = max(sorted(profile.languages), key=profile.languages.__getitem__, default=UNKNOWN_LANGUAGE)
            yield Author(author_id, lang, texts, (), labels.get(author_id), profile.columns)

    def cells(names: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
        """Read anew, since a column such as a date differs from post to post, and most are never asked for."""
        headers = [find_column(table.headers, name, str(path)) for name in names]
        for _, author_id, row in rows_by_author(open_table(path, options), columns.get("author"), path):
            # A cell that holds a list stands for a row per item.
            lists = ([cell] if isinstance(cell := row.get(header) or "", str) else cell for header in headers)
            for combination in product(*lists):
                yield author_id, list(map(clean, combination))

    return Corpus(str(path), read, problems, cells=cells, task=label_column.task)


def rows_by_author(table: Table, header: str | None, path: UPath) -> Iterator[tuple[int, str, Row]]:
    """The rows that hold anything, each with its line number and its author's id."""
    cell = author_id = ""
    limit, rows_as_authors = ExpansionLimit.of(path), 0
    # Counting empty rows too keeps made-up ids in step with the user's own row numbers.
    for position, (number, row) in enumerate(table.rows, start=1):
        if header is None:
            author_id = str(position)
        elif cell != (cell := cell_text(row, header)):
            author_id = _FORMULA_GUARD.sub("", clean(cell))
            if _ROUNDED_NUMBER.fullmatch(author_id):
                raise InputError(
                    f"The author on line {number} of {path} is {author_id}: a long id that was rounded as a number, "
                    "which merges different authors. Export the table again, with that column as text."
                )
        if not (author_id and header) and not any(cell_text(row, column).strip() for column in row):
            continue
        if not author_id:
            raise InputError(f"Line {number} of {path} has no author. Fill in its {header!r} cell.")
        if header is None:
            # Each takes memory as an author, but no room in the file for an id.
            limit.check_rows(rows_as_authors := rows_as_authors + 1, "rows")
        yield number, author_id, row


def _is_one_per_author(path: UPath, options: TableOptions, header: str, author_header: str | None) -> bool:
    """A column that differs from post to post, such as a sentiment, is no author's label."""
    column = LabelColumn(str(path), options.label_map, options.label_column)
    for number, author_id, row in rows_by_author(open_table(path, options), author_header, path):
        column.add(author_id, cell_text(row, header), number)
    try:
        column.by_author()
    except TwoLabels:
        return False
    return True


def _collect(
    table: Table, columns: dict[str, str], profiles: dict[str, _Profile], labels: LabelColumn, path: UPath
) -> Iterator[tuple[int, str]]:
    """Yields each post with its author's number, and fills `profiles` and `labels` on the way."""
    others = [header for header in table.headers if header and header not in columns.values()]
    for number, author_id, row in rows_by_author(table, columns.get("author"), path):
        profile = profiles.get(author_id) or profiles.setdefault(author_id, _Profile(len(profiles)))
        labels.add(author_id, cell_text(row, columns.get("label")), number)
        if "lang" in columns and (lang := language_code(cell_text(row, columns["lang"]))) != UNKNOWN_LANGUAGE:
            profile.languages[lang] += 1
        for header in others:
            if header not in profile.columns and (value := clean(cell_text(row, header))):
                profile.columns[header] = value
        cell = row.get(columns["text"], "")
        if isinstance(cell, Nested):
            raise InputError(
                f"Line {number} of {path} has objects or binary data in {columns['text']!r}. "
                "Give a text or a list of texts there."
            )
        for post in map(str.strip, [cell] if isinstance(cell, str) else cell):
            if post:
                profile.characters += len(post)
                check_length(author_id, profile.characters)
                yield profile.number, post
