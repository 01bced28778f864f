"""A sample file after manual coding: which rows were labelled, which were skipped, and where the coder stopped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from gp_models.errors import InputError
from pipelines.corpus.base import Problems
from pipelines.corpus.labels import ORDER_COLUMN, Labels
from pipelines.corpus.odd_labels import OWN_CLASSES, TYPOS, meant_by_typo

# Chance hardly ever puts this many labels in one run each.
_FEWEST_TO_LOOK_SORTED = 20


@dataclass(frozen=True)
class CodedSample:
    """`reached` has the rows up to the last that was filled in, under the file's ids. None is a row without a label.

    `deleted` counts the rows among those that are gone from the file. `places` has each row's place in the draw.
    """

    labels: Labels
    reached: dict[str, str | None]
    deleted: int
    places: dict[str, int]

    @classmethod
    def of(cls, labels: Labels) -> Self:
        ids = list(labels.by_author)
        filled = {author_id for author_id in ids if labels.by_author[author_id] or author_id in labels.unknown}
        places = _places(labels)
        last = max(places[author_id] for author_id in filled)
        if not labels.order and _looks_sorted([labels.by_author[author_id] for author_id in ids[:last]]):
            # Sorting by label moves the skipped rows to the end, where they look like rows that were never reached.
            last = len(ids)
        reached = {author_id: labels.by_author[author_id] for author_id in ids if places[author_id] <= last}
        return cls(labels, reached, last - len({places[author_id] for author_id in reached}), places)

    def check_labels(self, known: Sequence[str], problems: Problems) -> None:
        """Against the model's. One that it lacks gets a share of its own, which a mere spelling must not."""
        counts = Counter(filter(None, self.reached.values()))
        if not counts.keys() & set(known):
            found = [label for label, _ in counts.most_common(5)]
            raise InputError(
                f"No label in {self.labels.source} is one of the model's: it has {', '.join(found)}, and the model "
                f"{', '.join(known)}. Pass --label-map {','.join(f'{label}=…' for label in found)} with the model's "
                "label for each."
            )
        self.labels.note_unknown_values(problems)
        for label in sorted(counts.keys() - set(known)):
            case = f"{label!r} ({counts[label]})"
            if meant := meant_by_typo(label, dict(zip(known, known, strict=True))):
                problems.add(TYPOS, f"{case} for {meant!r}")
            else:
                problems.add(OWN_CLASSES, case)

    def counts(self, ids: set[str]) -> dict[str, int]:
        """How the reached rows with these ids were coded."""
        labelled, unknown = sum(bool(self.reached[author_id]) for author_id in ids), len(ids & self.labels.unknown)
        return {
            "labelled": labelled,
            "unknown": unknown,
            "skipped": len(ids) - labelled - unknown + self.deleted,
            "not_reached": len(self.labels.by_author) - len(self.reached),
        }


def _places(labels: Labels) -> dict[str, int]:
    """Each row's place in the draw, from 1."""
    if not labels.order:
        return {author_id: place for place, author_id in enumerate(labels.by_author, start=1)}
    for author_id in labels.by_author:
        if labels.order.get(author_id, 0) < 1:
            raise InputError(
                f"Author {author_id} has no number from 1 in the column {ORDER_COLUMN} of {labels.source}. A row "
                "that `sample` did not draw is no part of the random sample: delete it, or put its number back."
            )
    return labels.order


def _looks_sorted(labels: list[str | None]) -> bool:
    runs = [label for label, _ in groupby(labels)]
    lengths = [labels.count(label) for label in set(runs)]
    return len(labels) >= _FEWEST_TO_LOOK_SORTED and len(runs) == len(lengths) > 1 and min(lengths) > 1
