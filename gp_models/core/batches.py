"""Authors in batches, so that memory use does not grow with the corpus."""

from collections.abc import Iterable, Iterator

from gp_models.core.author import Author
from gp_models.errors import InputError

_MOST_AUTHORS, _MOST_CHARACTERS = 1000, 5_000_000


def author_batches(authors: Iterable[Author]) -> Iterator[list[Author]]:
    batch, characters = [], 0
    for author in authors:
        if not isinstance(author, Author):
            raise InputError("Expected authors, from pipelines.read_corpus or made with gp_models.Author.")
        batch.append(author)
        characters += author.characters
        if len(batch) == _MOST_AUTHORS or characters >= _MOST_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
