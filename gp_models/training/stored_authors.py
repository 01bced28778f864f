"""A training corpus's authors. Their posts wait in a temporary file, so that the corpus need not fit in memory."""

import marshal
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

from gp_models.core.author import Author
from gp_models.system.scratch import ScratchFile

_KEPT_IN_MEMORY = 64_000_000


class StoredAuthors:
    """An author is read back when asked for. `without_posts` and the arrays say the rest, a row per author."""

    def __init__(self, authors: Iterable[Author]) -> None:
        self._file = ScratchFile("the training authors", _KEPT_IN_MEMORY)
        self.without_posts, facts = list[Author](), []
        for author in authors:
            self.without_posts.append(replace(author, posts=()))
            place, size = self._file.append(marshal.dumps(author.posts))
            facts.append((place, size, author.characters, len(author.posts), author.has_text))
        self._facts = np.array(facts, np.int64).reshape(-1, 5)

    def __len__(self) -> int:
        return len(self._facts)

    def __getitem__(self, row: int) -> Author:
        return replace(self.without_posts[row], posts=marshal.loads(self._file.read(*self._facts[row, :2].tolist())))

    def __iter__(self) -> Iterator[Author]:
        return map(self.__getitem__, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the posts themselves."""
        return type(self), (list(self),)

    def take(self, rows: Iterable[int]) -> Self:
        rows, taken = list(rows), object.__new__(type(self))
        vars(taken).update(
            vars(self), without_posts=[self.without_posts[row] for row in rows], _facts=self._facts[rows]
        )
        return taken

    @property
    def characters(self) -> np.ndarray:
        return self._facts[:, 2]

    @property
    def post_counts(self) -> np.ndarray:
        return self._facts[:, 3]

    @property
    def has_text(self) -> np.ndarray:
        return self._facts[:, 4] > 0
