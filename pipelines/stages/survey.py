"""The one pass over a training set's posts before its features: on a cluster, by the workers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from gp_models.core.author import Author
from gp_models.core.batches import author_batches
from gp_models.text.features.usable import count_letters
from pipelines.compute.runtime import Runtime
from pipelines.compute.streams import map_batches
from pipelines.corpus.leaks import AuthorHashes
from pipelines.stages.photos import Digests
from pipelines.storage.fingerprint import fingerprint


@dataclass(frozen=True)
class Survey:
    """By author: hashes to find duplicate accounts, letters by script, and a fingerprint of all that is trained on."""

    hashes: AuthorHashes
    letters: list[Counter[str]]
    fingerprints: list[str]

    @classmethod
    def of(cls, authors: Iterable[Author], digests: Digests | None, runtime: Runtime) -> Self:
        jobs = (
            (batch, {path: digests[path] for author in batch for path in author.photos} if digests else None)
            for batch in author_batches(authors)
        )
        parts = [part for _, part in map_batches(_survey, jobs, "Survey", runtime, in_threads=False)]
        return cls(
            AuthorHashes.joined([part.hashes for part in parts]),
            [letters for part in parts for letters in part.letters],
            [each for part in parts for each in part.fingerprints],
        )


def _survey(job: tuple[list[Author], Digests | None]) -> Survey:
    authors, digests = job
    return Survey(AuthorHashes.of(authors, digests), count_letters(authors), list(map(_fingerprint, authors)))


def _fingerprint(author: Author) -> str:
    profile = (author.name, author.bio) if author.name or author.bio else ()
    return fingerprint(author.id, author.label, author.posts, *profile)
