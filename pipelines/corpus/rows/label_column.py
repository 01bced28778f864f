"""A table's label cells -> one label per author."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from gp_models.core.label_spelling import parse_labels, spelling
from gp_models.core.task import Task
from gp_models.errors import InputError
from pipelines.corpus.formats.table import Batch
from pipelines.corpus.label_map import parse_label_map
from pipelines.corpus.options import TableOptions
from pipelines.corpus.rows.numbering import Numbering, grown

_MOST_LISTED = 100


class TwoLabels(InputError):
    pass


class LabelColumn:
    """Gathers the cells first, since what a letter means depends on all the others."""

    def __init__(self, options: TableOptions) -> None:
        self._recoded, self._header = parse_label_map(options.label_map), options.label_column
        # Each author's first spelling by its number, and -1 while all their cells are blank.
        self._spellings, self._first = Numbering(), np.zeros(0, np.int32)
        # The other spellings of an author's, each with the place where it first comes.
        self._later: dict[tuple[int, int], str] = {}

    def add(self, authors: np.ndarray, cells: pa.StringArray, batch: Batch | None, source: str) -> None:
        """Without their `batch`, a message cannot name the cells' lines."""
        spellings = self._spellings.of(cells, spelling)
        self._first = grown(self._first, authors.max(initial=-1) + 1, fill=-1)
        rows = np.flatnonzero((authors >= 0) & (spellings >= 0))
        new = rows[self._first[authors[rows]] < 0]
        numbers, firsts = np.unique(authors[new], return_index=True)
        self._first[numbers] = spellings[new[firsts]]
        for row in rows[self._first[authors[rows]] != spellings[rows]].tolist():
            if (pair := (int(authors[row]), int(spellings[row]))) not in self._later:
                # Finding a row's line takes time.
                line = f"on line {batch.lines[row]} of" if batch and len(self._later) < _MOST_LISTED else "in"
                self._later[pair] = f"{line} {source}"

    @cached_property
    def _meanings(self) -> list[str | None]:
        """By a spelling's number. The last is for -1."""
        return [*parse_labels(self._spellings.texts, self._recoded, not self.task.is_gender).values(), None]

    @cached_property
    def task(self) -> Task:
        return Task.of(self._header, parse_labels(self._spellings.texts, self._recoded).values())

    @property
    def unknown_values(self) -> list[str]:
        """What the cells say that are filled, but give no label."""
        return [text for text, label in zip(self._spellings.texts, self._meanings, strict=False) if not label]

    def is_filled(self, authors: int) -> np.ndarray:
        """A mask of the authors with any cell that is not blank, even if it says "unknown"."""
        return grown(self._first, authors, fill=-1) >= 0

    def by_author(self, ids: list[str]) -> list[str | None]:
        labels = [self._meanings[number] for number in grown(self._first, len(ids), fill=-1).tolist()]
        is_ambiguous, conflicts = self.task.is_ambiguous, dict[int, str]()
        for (author, number), place in self._later.items():
            label, earlier = self._meanings[number], labels[author]
            if label and earlier and label != earlier and is_ambiguous(label) == is_ambiguous(earlier):
                conflicts.setdefault(author, f"Author {ids[author]} is labelled {label} {place}, but {earlier} before.")
            # An ambiguous letter stays, so that it is asked about.
            labels[author] = label if is_ambiguous(label) else earlier or label
        if conflicts:
            more = [f"So are {len(conflicts) - _MOST_LISTED:,} more."] * (len(conflicts) > _MOST_LISTED)
            raise TwoLabels(" ".join([*list(conflicts.values())[:_MOST_LISTED], *more, "Give each author one label."]))
        return labels
