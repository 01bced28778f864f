"""The unit that is labelled, split into folds and predicted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

UNKNOWN_LANGUAGE = "und"
FEMALE = "female"
MALE = "male"


@dataclass(frozen=True, slots=True)
class Author:
    """One author. `photos` holds paths or URLs, and `columns` whatever else the corpus says of them."""

    id: str
    lang: str = UNKNOWN_LANGUAGE
    posts: tuple[str, ...] = ()
    photos: tuple[str, ...] = ()
    label: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_text(self) -> bool:
        return any(post and not post.isspace() for post in self.posts)
