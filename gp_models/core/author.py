"""The unit that is labelled, split into folds and predicted."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from gp_models.core.label_spelling import FEMALE, MALE, parse_label
from gp_models.errors import InputError

__all__ = ["FEMALE", "MALE", "MAX_CHARACTERS", "UNKNOWN_LANGUAGE", "Author", "check_length"]

UNKNOWN_LANGUAGE = "und"
# Ten times the longest author of any PAN corpus.
MAX_CHARACTERS = 5_000_000


@dataclass(frozen=True, slots=True)
class Author:
    """One author. `photos` holds paths or URLs, and `columns` any other metadata from the corpus.

    The `label` is read like a table's: "Female" and "woman" become "female", and "unknown" becomes None.
    """

    id: str
    lang: str = UNKNOWN_LANGUAGE
    posts: tuple[str, ...] = ()
    photos: tuple[str, ...] = ()
    label: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    bio: str = ""

    def __post_init__(self) -> None:
        # A bare string would otherwise be read as one post per character.
        for name, kind in (("posts", str), ("photos", str | os.PathLike)):
            given = getattr(self, name)
            items = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
            # Fast path: the corpus readers pass tuples of strings, millions of times.
            if items is given and set(map(type, items)) <= {str}:
                continue
            if isinstance(given, Mapping) or not all(isinstance(item, kind) for item in items):
                raise InputError(f"Expected a text or a list of texts as an author's {name}, but got {given!r:.60}.")
            object.__setattr__(self, name, tuple(map(str, items)))
        if not isinstance(self.id, str) or not isinstance(self.label, str | None):
            raise InputError(f"Expected an author's id and label as text, but got {self.id!r} and {self.label!r}.")
        if self.label is not None:
            object.__setattr__(self, "label", parse_label(self.label))
        check_length(self.id, self.characters)

    def with_language(self, lang: str) -> Self:
        """A copy only if the language differs, since making one checks every post again."""
        return self if lang == self.lang else replace(self, lang=lang)

    @property
    def characters(self) -> int:
        return sum(map(len, self.posts))

    @property
    def has_text(self) -> bool:
        return any(post and not post.isspace() for post in self.posts)


def check_length(author_id: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            f"Author {author_id} has more than {MAX_CHARACTERS:,} characters of text, which is the limit. "
            "Check that the author column is the right one, or keep a part of their posts."
        )
