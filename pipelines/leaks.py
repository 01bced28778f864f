"""Authors who are in a corpus twice, or in both the training and the test corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from gp_models.author import Author
from gp_models.errors import InputError
from gp_models.overlap import Items, leaders_of, twins
from pipelines.corpus.base import Problems

# Shorter numbers are as a rule row numbers, which two corpora have in common by chance.
_SHORTEST_NUMERIC_ID = 7


@dataclass(frozen=True)
class Traces:
    """Hashes of each author's `posts`, `photos` and `ids`."""

    items: dict[str, Items]
    has_text: np.ndarray

    @classmethod
    def of(cls, authors: Sequence[Author], digests: Mapping[str, Any] | None) -> Self:
        """Without `digests`, photos are left out."""
        contents = ([digests[path] for path in author.photos] if digests else [] for author in authors)
        ids = ([each.id] * (not each.id.isdigit() or len(each.id) >= _SHORTEST_NUMERIC_ID) for each in authors)
        items = {
            "posts": Items.of_posts(authors),
            "photos": Items.of([content for content in own if isinstance(content, str)] for own in contents),
            "ids": Items.of(ids),
        }
        return cls(items, np.array([author.has_text for author in authors], bool))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        items = {kind: Items.joined([part.items[kind] for part in parts]) for kind in parts[0].items}
        return cls(items, np.concatenate([part.has_text for part in parts]))

    def leaders(self) -> np.ndarray:
        return leaders_of(
            np.concatenate([twins(self.items[kind], kind) for kind in ("posts", "photos")]), self.has_text
        )

    def also_in(self, other: Self) -> dict[str, np.ndarray]:
        """By kind, the rows of these authors who have a twin among the others."""
        both, count = self.joined([self, other]), len(self.has_text)
        pairs = {kind: twins(items, kind, corpora=2) for kind, items in both.items.items()}
        return {kind: np.unique(own[(own[:, 0] < count) & (own[:, 1] >= count), 0]) for kind, own in pairs.items()}

    def dump(self) -> bytes:
        arrays = {f"{kind}.{name}": own for kind, items in self.items.items() for name, own in vars(items).items()}
        return save({**arrays, "has_text": self.has_text})

    @classmethod
    def parse(cls, content: bytes, source: str) -> Self:
        try:
            arrays = load(content)
            items = {
                kind: Items(*(arrays[f"{kind}.{name}"] for name in ("keys", "sizes", "wholes")))
                for kind in ("posts", "photos", "ids")
            }
            return cls(items, arrays["has_text"])
        except (SafetensorError, KeyError) as error:
            raise InputError(f"{source} is damaged ({error}). Copy it again, or delete it.") from error


def report_twins(authors: Sequence[Author], leaders: np.ndarray, problems: Problems) -> list[list[str]]:
    """Returns each group's ids."""
    groups: dict[int, list[Author]] = {}
    for row in np.flatnonzero(np.bincount(leaders)[leaders] > 1).tolist():
        groups.setdefault(leaders[row], []).append(authors[row])
    for group in groups.values():
        case = " = ".join(author.id for author in group[:5]) + (f" and {len(group) - 5} more" if group[5:] else "")
        problems.add("Leaks: authors who share most of their posts or photos, and so are kept in one fold", case)
        if len({author.label for author in group} - {None}) > 1:
            problems.add("Leaks whose authors have different labels", case)
    return [[author.id for author in group] for group in groups.values()]
