"""Some columns of a corpus, row by row. Where the corpus is no table, each author is one row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gp_models.errors import InputError
from gp_models.system.files import batched
from pipelines.corpus.base import Corpus, Problems, RowBatch, clean, count_words
from pipelines.corpus.layouts.columns import column_named, listed
from pipelines.corpus.numbers import parse_numbers

# An author's language and id. Two languages' folders may hold different people under one id.
AuthorKey = tuple[str, str]
# What is counted in the rows, unless the corpus has a column of that name.
POSTS, WORDS = "posts", "words"
_BATCH_AUTHORS = 2000
# Followers change a little while posts are collected. Likes differ by about as much as their size.
_MOST_DRIFT = 0.1


class Columns:
    """The columns that a corpus offers, besides `lang`, `posts` and `words`."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    @property
    def headers(self) -> Sequence[str]:
        return self._corpus.headers

    def has(self, name: str) -> bool:
        roles, header = self._corpus.reading.columns, column_named(self.headers, name)
        if name in (POSTS, WORDS) and header in roles.get("text", ()):
            # That is the table's name for its texts, and no count.
            return False
        return header is not None or name in roles

    def require(self, name: str, option: str, built_in: Sequence[str] = ()) -> str:
        if name not in built_in and not self.has(name):
            raise InputError(
                f"{self._corpus.source} has no column {name!r} for {option}. Its columns are: {listed(self.headers)}."
            )
        return name

    def split(self, spec: str, endings: Sequence[str]) -> tuple[str, str | None]:
        """`date:month` -> `date` and `month`, unless a column has the whole name."""
        name, _, ending = spec.rpartition(":")
        return (name, ending.lower()) if name and ending.lower() in endings and not self.has(spec) else (spec, None)


@dataclass(frozen=True)
class RowValues:
    """`keys` are the authors in the corpus's order, and `authors` has each row's number among them.

    Each of `cells` is categorical and indexed by row. A row whose cell holds a list comes once for every item.
    `counts` has each row's `posts` and `words`, and its `original`: -1 if left out, else the first row with its post.
    """

    keys: list[AuthorKey]
    authors: np.ndarray
    cells: dict[str, pd.Series]
    counts: pd.DataFrame

    def texts(self, name: str) -> pd.Series:
        """For a column that must have one value in each row."""
        cells = self.cells[name]
        if len(cells) > len(self.authors):
            raise InputError(f"The column {name!r} has cells with several values, where one is needed.")
        return cells

    def numbers(self, name: str) -> np.ndarray:
        if name not in self.cells:
            return self.counts[name].to_numpy(float)
        cells = self.texts(name)
        return parse_numbers(pd.Series(cells.cat.categories), name)[cells.cat.codes]

    @cached_property
    def own_rows(self) -> np.ndarray:
        """All but reposts, placeholders and repeats."""
        return np.flatnonzero(self.counts["original"] == np.arange(len(self.authors)))

    def note(self, kind: str, authors: np.ndarray, problems: Problems) -> None:
        """Counts rows as a problem, once however often the corpus is used. `authors` has the author of each."""
        if kind not in problems.totals:
            problems.count(kind, len(authors), (self.keys[author][1] for author in authors[:3]))

    def is_about_author(self, values: np.ndarray) -> bool:
        """Whether the numbers hardly differ between an author's rows, as their age or their followers do."""
        by_author = pd.Series(values[self.own_rows]).groupby(self.authors[self.own_rows]).agg(["min", "max", "count"])
        several = by_author[by_author["count"] > 1]
        scale = min(several["max"].abs().mean(), by_author["max"].std())
        return bool(len(several) and (several["max"] - several["min"]).mean() <= _MOST_DRIFT * scale)

    def averaged_over_copies(self, values: np.ndarray) -> np.ndarray:
        """A post that was collected twice may have two counts of likes, and the order of the rows must not matter."""
        originals = self.counts["original"].to_numpy()
        if len(self.own_rows) == (originals >= 0).sum():
            return values
        return pd.Series(values).groupby(originals).transform("mean").to_numpy()


def read_row_values(corpus: Corpus, names: Sequence[str], with_counts: bool = False) -> RowValues:
    """`lang` is the author's language, whatever a row says. Counting takes about as long as reading the corpus."""
    keys, columns = [(author.lang, author.id) for author in corpus], Columns(corpus)
    wanted = [name for name in dict.fromkeys(names) if name != "lang" and columns.has(name)]
    with_words = WORDS in names and WORDS not in wanted
    if corpus.table and (wanted or with_counts):
        # In a table, an id is one author.
        batches, ids = corpus.table.read(wanted, with_counts, with_words), pd.Index([key[1] for key in keys])
    else:
        batches, ids = _authors_as_rows(corpus, wanted, with_words) if wanted or with_counts else iter(()), None
    authors, counts, items, size = [], [], {name: list[tuple[np.ndarray, pa.Array]]() for name in wanted}, 0
    for batch in batches:
        if ids is None:
            numbers = size + np.arange(len(batch.ids))
        else:
            numbers = ids.get_indexer(batch.ids.dictionary.to_pandas())[batch.ids.indices.to_numpy()]
        # Rows of nobody, or of an author in another language than was picked, are left out.
        new_rows = np.where(numbers >= 0, size + np.cumsum(numbers >= 0) - 1, -1)
        for name, (rows, texts) in batch.cells.items():
            is_kept = new_rows[rows] >= 0
            items[name].append((new_rows[rows][is_kept], texts.filter(is_kept).fill_null("").dictionary_encode()))
        authors.append(numbers[numbers >= 0].astype(np.int32))
        counts.append(batch.counts[numbers >= 0] if with_counts else pd.DataFrame())
        size += len(authors[-1])
    row_authors = np.concatenate(authors) if authors else np.arange(len(keys))
    cells = {name: _categorical(parts, size) for name, parts in items.items()}
    if "lang" in names:
        cells["lang"] = pd.Series(pd.Categorical([lang for lang, _ in keys])[row_authors])
    return RowValues(keys, row_authors, cells, _with_originals(counts) if with_counts else pd.DataFrame())


def with_categories(cells: pd.Series, change: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Changes each distinct value once. Values may merge."""
    codes, categories = pd.factorize(change(pd.Series(cells.cat.categories, dtype="string")))
    return pd.Series(pd.Categorical.from_codes(codes[cells.cat.codes], categories), cells.index)


def _authors_as_rows(corpus: Corpus, names: Sequence[str], with_words: bool) -> Iterator[RowBatch]:
    headers = {name: column_named(corpus.headers, name) or name for name in names}
    for authors in batched(corpus, _BATCH_AUTHORS):
        cells = {
            name: (np.arange(len(authors)), pa.array([_cell(author.columns.get(header)) for author in authors]))
            for name, header in headers.items()
        }
        counts = pd.DataFrame({POSTS: [len(author.posts) for author in authors], "is_left_out": False, "post_hash": 0})
        if with_words:
            counts[WORDS] = count_words(pa.array([" ".join(author.posts) for author in authors]))
        yield RowBatch(pa.array([author.id for author in authors]).dictionary_encode(), cells, counts)


def _cell(value: object) -> str:
    return "" if value is None else str(value)


def _categorical(parts: list[tuple[np.ndarray, pa.Array]], size: int) -> pd.Series:
    rows = np.concatenate([rows for rows, _ in parts])
    # An empty list is an empty cell.
    empty = np.flatnonzero(np.bincount(rows, minlength=size) == 0)
    texts = pa.chunked_array([*(texts for _, texts in parts), pa.repeat("", len(empty)).dictionary_encode()])
    cells = texts.to_pandas().set_axis(np.concatenate([rows, empty]))
    cells = cells.sort_index(kind="stable").cat.remove_unused_categories()
    is_ascii = pc.all(pc.string_is_ascii(pa.array(cells.cat.categories, pa.string()))).as_py()
    return with_categories(cells, lambda values: _one_spelling(values.str.strip() if is_ascii else values.map(clean)))


def _one_spelling(values: pd.Series) -> pd.Series:
    """One table may write 2020, and another 2020.0."""
    is_float = values.str.fullmatch(r"-?\d+\.0")
    whole = values[is_float].str.removesuffix(".0")
    values[is_float] = whole.where(whole.isin(values), values[is_float]) if len(whole) else whole
    return values


def _with_originals(parts: list[pd.DataFrame]) -> pd.DataFrame:
    counts = pd.concat(parts, ignore_index=True)
    hashes, originals = counts.pop("post_hash").to_numpy(), np.arange(len(counts))
    with_id = np.flatnonzero(hashes)
    _, firsts, distinct = np.unique(hashes[with_id], return_index=True, return_inverse=True)
    originals[with_id] = with_id[firsts][distinct]
    originals[counts.pop("is_left_out").to_numpy()] = -1
    return counts.assign(original=originals)
