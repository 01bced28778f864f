"""What is kept of each author while a table is read, in arrays by the author's number."""

from collections.abc import Callable, Sequence
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gp_models.errors import InputError
from pipelines.corpus.formats.table import Batch, as_list, is_filled, matches

# What a spreadsheet or a column of floats makes of a long id, such as 1.23457E+18.
_ROUNDED_NUMBER = r"^(\d([.,]\d+)?[eE]\+\d\d|\d\.\d+[eE]\d\d|\d{16,}\.0+)$"
# Our own CSV files put an apostrophe before "@name", which a spreadsheet would otherwise run as a formula.
_FORMULA_GUARD = r"^'([=+\-@])"
# pandas writes 101 as 101.0 once its column has a gap.
_WHOLE_FLOAT = r"^(-?[1-9]\d*|0)\.0$"
# Reddit's word for a deleted account, and what Python prints for a missing value.
_NOBODY = pa.array(["[deleted]", "None", "nan", "<NA>"])
_SPREADSHEET_DIGITS = 15
_LEAST_CHANCE = 0.002


class Numbering:
    """Numbers distinct texts from 0, in the order in which they first come. An empty one is -1."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def texts(self) -> list[str]:
        return list(self._numbers)

    def of(self, texts: pa.Array, convert: Callable[[str], str] | None = None) -> np.ndarray:
        """`convert` is called once for each distinct text."""
        encoded = texts if isinstance(texts, pa.DictionaryArray) else texts.dictionary_encode()
        numbers, distinct = self._numbers, as_list(encoded.dictionary)
        distinct = list(map(convert, distinct)) if convert else distinct
        # Most are known, and are looked up without a Python call each.
        by_index = np.fromiter(map(numbers.get, distinct, repeat(-1)), np.int32, len(distinct))
        for index in np.flatnonzero(by_index < 0).tolist():
            if text := distinct[index]:
                by_index[index] = numbers.setdefault(text, len(numbers))
        return by_index[encoded.indices.to_numpy()]


class FirstValues:
    """Each author's first cell in one column that is not empty."""

    def __init__(self) -> None:
        self._places, self._values = np.zeros(0, np.int32), [pa.array([""])]

    def add(
        self,
        authors: np.ndarray,
        column: Callable[[], pa.StringArray],
        clean: Callable[[pa.StringArray], pa.StringArray] = lambda cells: cells,
    ) -> None:
        """Only the cells that are kept go through `clean`."""
        self._places = grown(self._places, authors.max(initial=-1) + 1)
        if not (is_wanted := (authors >= 0) & (np.append(self._places, 0)[authors] == 0)).any():
            return
        rows = np.flatnonzero(is_wanted & is_filled(cells := column()))
        numbers, firsts = np.unique(authors[rows], return_index=True)
        self._places[numbers] = sum(map(len, self._values)) + np.arange(len(numbers))
        self._values.append(pc.utf8_normalize(clean(cells.take(rows[firsts])), "NFC"))

    def by_author(self, authors: int) -> pa.LargeStringArray:
        values = pa.concat_arrays([part.cast(pa.large_string()) for part in self._values])
        return values.take(grown(self._places, authors))


def grown(values: np.ndarray, size: int, fill: int = 0) -> np.ndarray:
    return np.pad(values, (0, size - len(values)), constant_values=fill) if size > len(values) else values


def author_ids(batch: Batch, headers: Sequence[str], source: str) -> pa.DictionaryArray:
    """Each row's, and "" for a row without one."""
    encoded = batch.first_filled(headers).dictionary_encode()
    ids = encoded.dictionary
    if matches(ids, r"^[-'\d]").any():
        if (is_rounded := matches(ids, _ROUNDED_NUMBER)).any():
            row = int(np.argmax(is_rounded[encoded.indices.to_numpy()]))
            raise InputError(
                f"The author on line {batch.lines[row]} of {source} is {encoded[row]}: a long id that was rounded as "
                "a number, which merges different authors. Export the table again, with that column as text."
            )
        ids = pc.replace_substring_regex(ids, _FORMULA_GUARD, r"\1")
        ids = pc.replace_substring_regex(ids, _WHOLE_FLOAT, r"\1")
    ids = pc.if_else(pc.is_in(ids, _NOBODY), "", ids)
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pc.utf8_normalize(ids, "NFC")
    return pa.DictionaryArray.from_arrays(encoded.indices, ids)


def refuse_ids_rounded_to_zeros(ids: Sequence[str], source: str) -> None:
    """A spreadsheet keeps 15 digits of a number, and may write zeros for the rest."""
    long_ids = [author_id for author_id in ids if len(author_id) > _SPREADSHEET_DIGITS and author_id.isdecimal()]
    if not (rounded := [author_id for author_id in long_ids if not author_id[_SPREADSHEET_DIGITS:].strip("0")]):
        return
    from scipy.stats import poisson

    # A last digit is 0 in one id of five, not of ten, since many ids are multiples of a power of two.
    expected = sum(0.2 ** (len(author_id) - _SPREADSHEET_DIGITS) for author_id in long_ids)
    if poisson.sf(len(rounded) - 1, expected) < _LEAST_CHANCE:
        raise InputError(
            f"In {source}, {len(rounded):,} of {len(long_ids):,} long author ids have only zeros after the 15th digit, "
            f"such as {rounded[0]}. A spreadsheet rounds ids so, which merges different authors. Export the table "
            "again with that column as text, or name another with --author-column."
        )
