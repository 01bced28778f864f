"""What every reader returns, and the spellings that they share."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.core.task import Task
from gp_models.errors import InputError
from gp_models.system.files import valid_text
from pipelines.corpus.label_map import ambiguity
from pipelines.reporter import warn

_EXAMPLES, _MOST_COUNTED_EXAMPLES = 3, 20
# X tags a post of only links, mentions or emoji with one of the first six.
_NO_LANGUAGES = {"qam", "qct", "qht", "qme", "qst", "art", "zxx", "", "na", "n/a", "nan", "null", "none", "unknown"}


def clean(name: str) -> str:
    """An id, label or header without outer spaces, and in one spelling whatever system wrote its accents."""
    return unicodedata.normalize("NFC", name.strip())


@lru_cache(1024)
def language_code(text: str) -> str:
    """`EN` and `en-GB` are `en`. Of a list of languages, it is the first."""
    code = re.split("[-_,|]", clean(text).lower())[0]
    return UNKNOWN_LANGUAGE if code in _NO_LANGUAGES else code


class Problems:
    """What a reader skipped or had to decide, by kind. Reading a corpus twice counts nothing twice."""

    def __init__(self) -> None:
        self._cases: dict[str, dict[str, None]] = defaultdict(dict)
        self.totals: dict[str, int] = {}

    def add(self, kind: str, case: str) -> None:
        self._cases[kind][valid_text(case)] = None

    def count(self, kind: str, number: int, examples: Iterable[str]) -> None:
        """For rows and posts, of which there may be millions: `totals` has their number, beside a few examples."""
        if number:
            self.totals[kind] = self.totals.get(kind, 0) + number
            for example in examples if len(self._cases[kind]) < _MOST_COUNTED_EXAMPLES else ():
                self.add(kind, example)

    def add_all(self, others: "Problems") -> None:
        for kind, cases in others.as_dict().items():
            if kind in others.totals:
                self.count(kind, others.totals[kind], cases)
            else:
                self._cases[kind].update(dict.fromkeys(cases))

    def add_other_language(self, lang: str, author_id: str) -> None:
        self.add("Authors left out because --lang picks another language", f"{lang}/{author_id}")

    def as_dict(self) -> dict[str, list[str]]:
        """Every case that was not merely counted, where the lines give only examples."""
        return {kind: list(cases) for kind, cases in self._cases.items()}

    def counts(self) -> dict[str, int]:
        return {kind: self.totals.get(kind, len(cases)) for kind, cases in self._cases.items()}

    def report(self) -> list[str]:
        """Warn of each kind, and return the same lines for the results."""
        lines = list(self)
        for line in lines:
            warn(line)
        return lines

    def __iter__(self) -> Iterator[str]:
        for kind, total in self.counts().items():
            yield f"{kind}: {total} ({', '.join(list(self._cases[kind])[:_EXAMPLES])}{', …' * (total > _EXAMPLES)})"


@dataclass(frozen=True)
class Reading:
    """How a corpus was understood: its layouts, and the columns behind each role."""

    layouts: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)

    def add(self, layout: str, columns: dict[str, list[str]]) -> None:
        self.layouts[:] = dict.fromkeys([*self.layouts, layout])
        for role, headers in columns.items():
            if headers:
                self.columns[role] = list(dict.fromkeys([*self.columns.get(role, ()), *headers]))


@dataclass(frozen=True)
class RowBatch:
    """Each row's author, and by column the rows and texts of its items, of which a cell with a list has several.

    `counts` has each row's `posts` and `words`, `is_left_out` for a repost or a placeholder, and a `post_hash` that is
    0 for a post without an id.
    """

    ids: pa.DictionaryArray
    cells: dict[str, tuple[np.ndarray, pa.StringArray]]
    counts: pd.DataFrame


@dataclass(frozen=True)
class TableRows:
    """`read` takes the names of columns, whether to count at all, and whether to count words."""

    headers: Sequence[str]
    read: Callable[[Sequence[str], bool, bool], Iterator[RowBatch]]


def count_words(texts: pa.StringArray) -> np.ndarray:
    """A word is what stands between spaces."""
    trimmed = pc.utf8_trim_whitespace(texts)
    pieces = pc.list_value_length(pc.utf8_split_whitespace(trimmed)).to_numpy()
    return pieces * (pc.binary_length(trimmed).to_numpy() > 0)


@dataclass(frozen=True)
class Corpus:
    """Authors, read anew on each pass so that they need not fit in memory.

    `table` gives the rows of a corpus that is one. `is_one_language` says that a language was picked, and
    `label_file` where labels came from. `files` are those of a folder or a pattern.
    """

    source: str
    read: Callable[[], Iterator[Author]]
    problem_log: Problems
    has_photos: bool = False
    table: TableRows | None = None
    is_one_language: bool = False
    label_file: str | None = None
    task: Task = field(default_factory=Task)
    reading: Reading = field(default_factory=Reading)
    files: Sequence[str] = ()

    @property
    def inputs(self) -> tuple[str | None, ...]:
        return self.source, self.label_file, *self.files

    @cached_property
    def headers(self) -> Sequence[str]:
        """The columns' names. A corpus that is no table is read through for them."""
        if self.table:
            return self.table.headers
        return list(dict.fromkeys(chain.from_iterable(author.columns for author in self)))

    def __iter__(self) -> Iterator[Author]:
        return self.read()

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def problems(self) -> list[str]:
        """Complete once the corpus has been read through."""
        return list(self.problem_log)

    def without_photos(self) -> Self:
        return replace(self, read=lambda: (replace(author, photos=()) for author in self.read()), has_photos=False)

    def labelled(self) -> Self:
        """Only the labelled authors. Ambiguous labels raise only here, since predicting needs no labels."""

        def read() -> Iterator[Author]:
            any_labelled = False
            for author in self.read():
                if self.task.is_ambiguous(author.label):
                    raise InputError(self.label_ambiguity({other.label for other in self.read()}))
                if author.label:
                    any_labelled = True
                    yield author
                else:
                    self.problem_log.add("Authors left out because they have no label", author.id)
            if not any_labelled:
                raise InputError(
                    f"No author in {self.source} has a label. A PAN folder needs its truth file, and a table "
                    "a column of labels (see --label-column). Or pass --labels with a file of authors and their labels."
                )

        return replace(self, read=read)

    def label_ambiguity(self, labels: Iterable[str | None]) -> str | None:
        return ambiguity(
            filter(self.task.is_ambiguous, labels), " or ".join(filter(None, (self.source, self.label_file)))
        )

    def in_language(self, lang: str) -> Self:
        def read() -> Iterator[Author]:
            seen = set()
            for author in self.read():
                seen.add(author.lang)
                if author.lang in (lang, UNKNOWN_LANGUAGE):
                    yield replace(author, lang=lang)
                else:
                    self.problem_log.add_other_language(author.lang, author.id)
            if not seen & {lang, UNKNOWN_LANGUAGE}:
                raise InputError(
                    f"{self.source} has no author in the language {lang!r}. "
                    f"Pass --lang with one of: {', '.join(sorted(seen))}."
                )

        return replace(self, read=read, is_one_language=True)
