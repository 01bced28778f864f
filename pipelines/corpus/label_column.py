"""A file's label cells -> one label per author, by way of `--label-map`."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from gp_models.core.label_spelling import is_ambiguous, parse_labels, spelling
from gp_models.core.task import Task
from gp_models.errors import InputError

# `M=female,V=male,9=`, or the same as a mapping.
LabelMap = str | Mapping[Any, str | None] | None


def parse_label_map(label_map: LabelMap) -> dict[str, str | None]:
    """Spelling -> label, or None for no label."""
    if isinstance(label_map, str):
        parts = [part.rpartition("=") for part in label_map.split(",") if part.strip()]
        pairs = [(spelling(old), new) for old, _, new in parts]
    elif isinstance(label_map, Mapping | None):
        pairs = [(spelling(str(old)), "" if new is None else str(new)) for old, new in (label_map or {}).items()]
    else:
        pairs = [("", "")]
    if not all(old for old, _ in pairs):
        raise InputError(f"--label-map takes OLD=NEW pairs, such as M=female,V=male,9=, not {label_map!r}.")
    meanings, recoded = parse_labels(new for _, new in pairs), dict[str, str | None]()
    for old, new in pairs:
        if is_ambiguous(meanings[new]):
            raise InputError(f"--label-map turns {old} into {new}, which is ambiguous. Write female or male there.")
        if recoded.setdefault(old, meanings[new]) != meanings[new]:
            raise InputError(f"--label-map gives {old} two meanings. Keep one of them.")
    # pandas writes a code as 1.0 once its column has a gap.
    return {f"{old}.0": new for old, new in recoded.items() if re.fullmatch(r"-?\d+", old)} | recoded


def ambiguity(labels: Iterable[str | None], source: str) -> str | None:
    """What to tell the user, if any of these labels is an ambiguous letter."""
    if not (letters := sorted({label.upper() for label in labels if label and is_ambiguous(label)})):
        return None
    return (
        f"Cannot tell which gender {' or '.join(letters)} stands for in {source}: M, for one, is a man in English "
        f"but a woman in Spanish and Lithuanian. Pass --label-map {','.join(f'{letter}=…' for letter in letters)} "
        "with female or male for each, as in --label-map M=female,V=male."
    )


class TwoLabels(InputError):
    pass


class LabelColumn:
    """Gathers the cells first, since what a letter means depends on all the others.

    `header` is the column's name, if the user gave one.
    """

    def __init__(self, source: str, label_map: LabelMap, header: str | None) -> None:
        self._source, self._recoded, self._header = source, parse_label_map(label_map), header
        self._first: dict[str, str] = {}
        # An author's other spellings, each with its first line.
        self._later: dict[tuple[str, str], int] = {}

    def add(self, author_id: str, cell: str, line: int) -> None:
        if (written := spelling(cell)) and self._first.setdefault(author_id, written) != written:
            self._later.setdefault((author_id, written), line)

    @cached_property
    def _meanings(self) -> dict[str, str | None]:
        return parse_labels({*self._first.values(), *(written for _, written in self._later)}, self._recoded)

    @cached_property
    def task(self) -> Task:
        return Task.of(self._header, self._meanings.values())

    def by_author(self) -> dict[str, str | None]:
        """An author who was coded unknown has None. One whose cells are all blank is missing."""
        meanings, is_ambiguous = self._meanings, self.task.is_ambiguous
        labels = {author_id: meanings[written] for author_id, written in self._first.items()}
        for (author_id, written), line in self._later.items():
            label, earlier = meanings[written], labels[author_id]
            if label and earlier and label != earlier and is_ambiguous(label) == is_ambiguous(earlier):
                raise TwoLabels(
                    f"Author {author_id} is labelled {label} on line {line} of {self._source}, but {earlier} before. "
                    "Give each author one label."
                )
            # An ambiguous letter stays, so that it is asked about.
            labels[author_id] = label if is_ambiguous(label) else earlier or label
        return labels
