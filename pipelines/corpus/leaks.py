"""Authors who are in a corpus twice, or in both the training and the test corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from gp_models.core.author import Author
from gp_models.errors import InputError
from gp_models.pretrained.photos import PhotoResult
from gp_models.training.duplicates import ItemIndex, Items, find_main_accounts
from pipelines.corpus.base import Problems

# Shorter numbers are as a rule row numbers, which two corpora have in common by chance.
_SHORTEST_NUMERIC_ID = 7
_SAVED = "keys", "sizes", "wholes"


@dataclass(frozen=True)
class AuthorHashes:
    """Hashes of each author's `posts`, `photos` and `ids`."""

    items: dict[str, Items]
    has_text: np.ndarray

    @classmethod
    def of(cls, authors: Sequence[Author], digests: Mapping[str, str | PhotoResult] | None) -> Self:
        """Without `digests`, photos are left out."""
        contents = ([digests[path] for path in author.photos] if digests else [] for author in authors)
        ids = ([author.id] * (not author.id.isdigit() or len(author.id) >= _SHORTEST_NUMERIC_ID) for author in authors)
        items = {
            "posts": Items.of_posts(authors),
            "photos": Items.of(
                [content for content in author_digests if isinstance(content, str)] for author_digests in contents
            ),
            "ids": Items.of(ids),
        }
        return cls(items, np.array([author.has_text for author in authors], bool))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        items = {kind: Items.joined([part.items[kind] for part in parts]) for kind in parts[0].items}
        return cls(items, np.concatenate([part.has_text for part in parts]))

    def main_accounts(self) -> np.ndarray:
        return find_main_accounts([ItemIndex(self.items[kind], kind) for kind in ("posts", "photos")], self.has_text)

    def match(self, others: Self) -> dict[str, np.ndarray]:
        """By kind of item, each other author's row among these authors, or -1. The others do not affect each other."""
        return {kind: ItemIndex(items, kind).match(others.items[kind]) for kind, items in self.items.items()}

    def dump(self) -> bytes:
        arrays = {f"{kind}.{name}": getattr(items, name) for kind, items in self.items.items() for name in _SAVED}
        return save({**arrays, "has_text": self.has_text})

    @classmethod
    def parse(cls, content: bytes, source: str) -> Self:
        try:
            arrays = load(content)
            items = {kind: Items(*(arrays[f"{kind}.{name}"] for name in _SAVED)) for kind in ("posts", "photos", "ids")}
            return cls(items, arrays["has_text"])
        except (SafetensorError, KeyError) as error:
            raise InputError(f"{source} is damaged ({error}). Copy it again, or delete it.") from error


def report_duplicates(authors: Sequence[Author], main_accounts: np.ndarray, problems: Problems) -> list[list[str]]:
    """Logs each set of duplicate accounts as a problem, and returns their ids."""
    by_main_account: dict[int, list[Author]] = {}
    for row in np.flatnonzero(np.bincount(main_accounts)[main_accounts] > 1).tolist():
        by_main_account.setdefault(main_accounts[row], []).append(authors[row])
    for accounts in by_main_account.values():
        case = " = ".join(author.id for author in accounts[:5]) + (
            f" and {len(accounts) - 5} more" if accounts[5:] else ""
        )
        problems.add("Leaks: authors who share most of their posts or photos, and so are kept in one fold", case)
        if len({author.label for author in accounts} - {None}) > 1:
            problems.add("Leaks whose authors have different labels", case)
    return [[author.id for author in accounts] for accounts in by_main_account.values()]
