"""One pass over the clean rows of one or more tables, which keeps the posts on disk and a little of each author."""

from collections import defaultdict
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gp_models.core.author import MAX_CHARACTERS, UNKNOWN_LANGUAGE, check_length
from pipelines.corpus.base import Problems, Reading, language_code
from pipelines.corpus.options import TableOptions
from pipelines.corpus.rows.cleaning import CleanRows
from pipelines.corpus.rows.label_column import LabelColumn
from pipelines.corpus.rows.numbering import FirstValues, Numbering, grown
from pipelines.corpus.rows.own_words import as_plain_text
from pipelines.corpus.rows.post_store import SCHEMA, PostStore
from pipelines.corpus.rows.roles import Roles


class Collector:
    def __init__(self, source: str, options: TableOptions, problems: Problems) -> None:
        self._problems = problems
        self.authors, self.languages, self.labels = Numbering(), Numbering(), LabelColumn(options)
        self.posts, self.characters, self.reading = PostStore(source), np.zeros(0, np.int64), Reading()
        # By role, and by header.
        self.profiles: dict[str, FirstValues] = defaultdict(FirstValues)
        self.other_columns: dict[str, FirstValues] = defaultdict(FirstValues)
        self.guessed_label_column: str | None = None
        self.first_row_without_author: str | None = None

    def add(self, clean: CleanRows) -> None:
        self._note_roles(clean.roles, clean.source)
        self.first_row_without_author = self.first_row_without_author or clean.first_row_without_author
        authors = self.authors.of(clean.ids)
        if clean.roles.columns["label"]:
            self.labels.add(authors, clean.by_role["label"], clean.batch, clean.source)
        for role, column in clean.profiles.items():
            self.profiles[role].add(authors, column, partial(as_plain_text, layout=clean.roles.layout))
        for header, column in clean.other_columns.items():
            self.other_columns[header].add(authors, column)
        languages, post_ids = self.languages.of(clean.by_role["lang"], _named_language), clean.by_role["post_id"]
        for rows, texts in clean.posts:
            self._check_lengths(authors[rows], texts)
            self.posts.add(pa.record_batch([authors[rows], texts, post_ids.take(rows), languages[rows]], SCHEMA))

    def _note_roles(self, roles: Roles, source: str) -> None:
        self.reading.add(roles.layout.id, roles.columns | {"text": roles.columns["text"] + roles.more_texts})
        for role in roles.guessed:
            if role == "label":
                self.guessed_label_column = roles.columns[role][0]
            else:
                self._problems.add(f"Column taken as the {role} (see --{role}-column)", roles.columns[role][0])
        for header in roles.not_profiles:
            kind = "Columns that seem not to be about their authors (see --name-column and --bio-column)"
            self._problems.add(kind, header)
        if not roles.columns["author"]:
            name = source.rpartition("/")[2]
            self._problems.add("Tables without an author column, where each row is its own author", name)

    def _check_lengths(self, authors: np.ndarray, texts: pa.StringArray) -> None:
        self.characters = grown(self.characters, len(self.authors))
        np.add.at(self.characters, authors, pc.utf8_length(texts).to_numpy().astype(np.int64))
        if len(too_long := authors[self.characters[authors] > MAX_CHARACTERS]):
            check_length(self.authors.texts[too_long[0]], self.characters[too_long[0]])


def _named_language(cell: str) -> str:
    return "" if (lang := language_code(cell)) == UNKNOWN_LANGUAGE else lang
