"""One pass over the batches of one or more tables, which keeps the posts on disk and a little of each author."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gp_models.core.author import MAX_CHARACTERS, UNKNOWN_LANGUAGE, check_length
from gp_models.errors import InputError
from pipelines.corpus.base import Problems, Reading, language_code
from pipelines.corpus.formats.table import Batch, Table, is_filled, matches, trimmed
from pipelines.corpus.layouts.layout import PLAIN, REPOST_FLAGS
from pipelines.corpus.options import TableOptions
from pipelines.corpus.rows.label_column import LabelColumn
from pipelines.corpus.rows.numbering import FirstValues, Numbering, author_ids, grown
from pipelines.corpus.rows.own_words import REPOSTS, as_plain_text, own_words, placeholder_pattern
from pipelines.corpus.rows.post_store import SCHEMA, PostStore
from pipelines.corpus.rows.roles import Roles

_EXAMPLES = 3


def row_ids(batch: Batch, roles: Roles, table: Table, rows_before: int, prefix: str) -> pa.DictionaryArray:
    """Each row's author, and "" for none. Without a column of them, a row is an author named by its number."""
    if headers := roles.columns["author"]:
        ids = author_ids(batch, headers, table.source)
        if roles.layout is PLAIN:
            return ids
        # Where a name stands for the author, it may be as garbled as the posts.
        return pa.DictionaryArray.from_arrays(ids.indices, as_plain_text(ids.dictionary, roles.layout))
    # Each takes memory as an author, but no room in the file for an id.
    table.check_rows(rows_before + batch.size, "rows")
    # Counting empty rows too keeps these ids in step with the user's own row numbers.
    numbers = [f"{prefix}{number}" for number in range(rows_before + 1, rows_before + batch.size + 1)]
    return pc.if_else(_has_content(batch, np.ones(batch.size, bool)), pa.array(numbers), "").dictionary_encode()


class Collector:
    def __init__(self, source: str, options: TableOptions, problems: Problems) -> None:
        self._options, self._problems = options, problems
        self.authors, self.languages, self.labels = Numbering(), Numbering(), LabelColumn(options)
        self.posts, self.characters, self.reading = PostStore(source), np.zeros(0, np.int64), Reading()
        # By role, and by header.
        self.profiles: dict[str, FirstValues] = defaultdict(FirstValues)
        self.other_columns: dict[str, FirstValues] = defaultdict(FirstValues)
        self.guessed_label_column: str | None = None
        self.first_row_without_author: str | None = None

    def add(self, batch: Batch, roles: Roles, ids: pa.DictionaryArray, table: Table) -> None:
        self._note_roles(roles, table)
        authors = self._numbers(batch, roles, ids, table)
        if roles.columns["label"]:
            self.labels.add(authors, batch.first_filled(roles.columns["label"]), batch, table.source)
        for role in ("name", "bio", "lang"):
            if roles.columns[role]:
                self.profiles[role].add(authors, partial(self._profile_column, batch, roles, role))
        for header in roles.other_columns:
            self.other_columns[header].add(authors, partial(batch.column, header))

        def tally(kind: str, rows: np.ndarray) -> None:
            self._problems.count(kind, len(rows), ids.take(rows[:100]).to_pylist())

        is_kept = authors >= 0
        if not self._options.keep_reposts:
            is_repost = is_kept & roles.marked(batch, REPOST_FLAGS | roles.layout.repost)
            tally(REPOSTS, np.flatnonzero(is_repost))
            is_kept &= ~is_repost
        languages = self.languages.of(batch.first_filled(roles.columns["lang"]), _named_language)
        post_ids = batch.first_filled(roles.columns["post_id"])
        for rows, texts in _texts(batch, roles, table.source):
            rows, texts = _where(is_kept[rows], rows, texts)
            texts = own_words(texts, rows, roles.layout, self._options.keep_reposts, roles.has_feeds, tally)
            rows, texts = _where(is_filled(texts), rows, texts)
            self._check_lengths(authors[rows], texts)
            self.posts.add(pa.record_batch([authors[rows], texts, post_ids.take(rows), languages[rows]], SCHEMA))

    def _numbers(self, batch: Batch, roles: Roles, ids: pa.DictionaryArray, table: Table) -> np.ndarray:
        """Each row's author, and -1 for a row that is left out."""
        is_notice = roles.marked(batch, roles.layout.notice)
        if is_notice.any():
            ids = pc.if_else(is_notice, "", ids.cast(pa.string())).dictionary_encode()
        authors = self.authors.of(ids)
        is_nobodys = (authors < 0) & ~is_notice
        # A stream's notices are records of other keys altogether.
        is_nobodys = is_nobodys if table.is_json and roles.layout is not PLAIN else _has_content(batch, is_nobodys)
        for kind, mask in {
            "Notices left out": is_notice,
            "Rows left out because they have no author": is_nobodys,
        }.items():
            if len(rows := np.flatnonzero(mask)):
                lines = (f"line {batch.lines[row]}" for row in rows[:_EXAMPLES])
                self._problems.count(kind, len(rows), lines)
        if is_nobodys.any() and not self.first_row_without_author:
            self.first_row_without_author = f"Line {batch.lines[int(np.argmax(is_nobodys))]} of {table.source}"
        return authors

    def _note_roles(self, roles: Roles, table: Table) -> None:
        self.reading.add(roles.layout.id, roles.columns | {"text": roles.columns["text"] + roles.more_texts})
        for role in roles.guessed:
            if role == "label":
                self.guessed_label_column = roles.columns[role][0]
            else:
                self._problems.add(f"Column taken as the {role} (see --{role}-column)", roles.columns[role][0])
        if not roles.columns["author"]:
            name = table.source.rpartition("/")[2]
            self._problems.add("Tables without an author column, where each row is its own author", name)

    def _profile_column(self, batch: Batch, roles: Roles, role: str) -> pa.StringArray:
        return as_plain_text(batch.first_filled(roles.columns[role]), roles.layout)

    def _check_lengths(self, authors: np.ndarray, texts: pa.StringArray) -> None:
        self.characters = grown(self.characters, len(self.authors))
        np.add.at(self.characters, authors, pc.utf8_length(texts).to_numpy().astype(np.int64))
        if len(too_long := authors[self.characters[authors] > MAX_CHARACTERS]):
            check_length(self.authors.texts[too_long[0]], self.characters[too_long[0]])


def _named_language(cell: str) -> str:
    return "" if (lang := language_code(cell)) == UNKNOWN_LANGUAGE else lang


def _texts(batch: Batch, roles: Roles, source: str) -> Iterator[tuple[np.ndarray, pa.StringArray]]:
    """For each column that gives posts, their rows and texts."""
    headers = roles.columns["text"]
    if is_composed := len(headers) != 1 or bool(roles.columns["title"]):
        yield (
            np.arange(batch.size),
            _composed(batch, roles.columns["title"], headers, placeholder_pattern(roles.layout)),
        )
    for header in roles.more_texts if is_composed else headers + roles.more_texts:
        rows, texts = batch.items(header)
        if texts.null_count:
            line = batch.lines[rows[pc.index(texts.is_null(), True).as_py()]]
            raise InputError(f"Line {line} of {source} has objects or binary data in {header!r}. Give texts there.")
        yield rows, texts


def _composed(batch: Batch, title_headers: list[str], text_headers: list[str], placeholder: str) -> pa.StringArray:
    """A title goes only with the last of the text columns: beside a comment, it is that of someone else's thread."""
    titles, last = batch.first_filled(title_headers), batch.first_filled(text_headers[-1:])
    if (has_title := is_filled(titles)).any():
        # The title is still the author's own where the text was removed.
        last = pc.if_else(has_title & matches(last, placeholder), "", last)
        last = trimmed(pc.binary_join_element_wise(titles, last, "\n"))
    earlier = batch.first_filled(text_headers[:-1])
    return pc.if_else(is_filled(earlier), earlier, last)


def _where(mask: np.ndarray, rows: np.ndarray, texts: pa.StringArray) -> tuple[np.ndarray, pa.StringArray]:
    return (rows, texts) if mask.all() else (rows[mask], texts.filter(mask))


def _has_content(batch: Batch, rows: np.ndarray) -> np.ndarray:
    """Those of the rows in this mask that have any cell which is not blank."""
    is_blank = rows.copy()
    for header in batch.headers:
        if is_blank.any():
            is_blank &= ~is_filled(batch.column(header))
    return rows & ~is_blank
