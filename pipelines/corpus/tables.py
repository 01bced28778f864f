"""A table with a row per post or per author -> authors."""

import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from upath import UPath

from gp_models.author import UNKNOWN_LANGUAGE, Author
from gp_models.errors import InputError
from pipelines.corpus.base import Corpus, Problems, clean, language_code, parse_label
from pipelines.corpus.columns import find_columns
from pipelines.corpus.rows import Nested, Row, Table, open_table


@dataclass(frozen=True)
class TableOptions:
    author_column: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None


@dataclass
class _Profile:
    """What the rows say of one author, besides their posts."""

    number: int
    label: str | None = None
    languages: Counter[str] = field(default_factory=Counter)
    columns: dict[str, str] = field(default_factory=dict)


def read_table(path: UPath, options: TableOptions) -> Corpus:
    problems = Problems()
    wanted = {
        "author": options.author_column,
        "text": options.text_column,
        "label": options.label_column,
        "lang": None,
    }
    table = open_table(path, wanted, options.encoding)
    columns = find_columns(table.headers, wanted, ["text"], str(path), problems) if table.headers else {}
    if "author" not in columns:
        problems.add("Tables without an author column, where each row is its own author", path.name)

    # An author's rows may lie anywhere, so posts wait in a temporary database, which spills to disk.
    posts = sqlite3.connect("", check_same_thread=False)
    posts.execute("CREATE TABLE posts (author INTEGER, text TEXT)")
    profiles: dict[str, _Profile] = {}
    posts.executemany("INSERT INTO posts VALUES (?, ?)", _collect(table, columns, profiles, path))
    posts.execute("CREATE INDEX by_author ON posts (author)")
    if not profiles:
        raise InputError(f"{path} has no rows.")

    def read() -> Iterator[Author]:
        for author_id, profile in profiles.items():
            rows = posts.execute("SELECT text FROM posts WHERE author = ? ORDER BY rowid", [profile.number])
            if not (texts := tuple(text for (text,) in rows)):
                problems.add("Authors without any post", author_id)
            if len(profile.languages) > 1:
                problems.add("Authors in several languages, each kept whole under their commonest", author_id)
            lang = max(sorted(profile.languages), key=profile.languages.__getitem__, default=UNKNOWN_LANGUAGE)
            yield Author(author_id, lang, texts, (), profile.label, profile.columns)

    weakref.finalize(read, posts.close)
    return Corpus(str(path), read, problems)


def _collect(
    table: Table, columns: dict[str, str], profiles: dict[str, _Profile], path: UPath
) -> Iterator[tuple[int, str]]:
    """Yields each post with its author's number, and fills `profiles` on the way."""
    others = [header for header in table.headers if header and header not in columns.values()]
    # Counting empty rows too keeps these ids in step with the user's own row numbers.
    for position, (number, row) in enumerate(table.rows, start=1):
        author_id = clean(_text(row, columns["author"])) if "author" in columns else str(position)
        if not (author_id and "author" in columns) and not any(_text(row, header).strip() for header in row):
            continue
        if not author_id:
            raise InputError(f"Line {number} of {path} has no author. Fill in its {columns['author']!r} cell.")
        profile = profiles.get(author_id) or profiles.setdefault(author_id, _Profile(len(profiles)))
        if label := parse_label(_text(row, columns.get("label"))):
            if profile.label not in (None, label):
                raise InputError(
                    f"Author {author_id} is labelled {label} on line {number} of {path}, but {profile.label} "
                    "before. Give each author one label."
                )
            profile.label = label
        if "lang" in columns and (lang := language_code(_text(row, columns["lang"]))) != UNKNOWN_LANGUAGE:
            profile.languages[lang] += 1
        for header in others:
            if header not in profile.columns and (value := clean(_text(row, header))):
                profile.columns[header] = value
        cell = row.get(columns["text"], "")
        if isinstance(cell, Nested):
            raise InputError(
                f"Line {number} of {path} has objects in {columns['text']!r}. Give a text or a list of texts there."
            )
        for post in map(str.strip, [cell] if isinstance(cell, str) else cell):
            if post:
                yield profile.number, post


def _text(row: Row, header: str | None) -> str:
    cell = "" if header is None else row.get(header, "")
    return cell if isinstance(cell, str) else ", ".join(cell)
