"""A view's features of a training set, shard by shard, and the terms that are common among all shards."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Generic

import numpy as np

from gp_models.core.author import Author
from gp_models.pretrained.outputs import Pretrained
from gp_models.shards.rows import Shards, places_of
from gp_models.shards.terms import FEWEST_AUTHORS, CommonTerms, Frequencies
from gp_models.shards.workspace import Job, Parts, Result, Workspace
from gp_models.system.cores import map_on_cores
from gp_models.training.stored_authors import StoredAuthors
from gp_models.view import Extractor, F

# Extracting a shard of this size takes about a gigabyte.
SHARD_CHARACTERS, _SHARD_AUTHORS = 32_000_000, 20_000
_SHARDS_PER_KEY_RANGE, _MOST_KEY_RANGES = 4, 64
# A term needs one user for each so many characters and authors of the corpus, whichever asks for fewer.
# That keeps the number of common terms level as the corpus grows.
_CHARACTERS_PER_USER, _AUTHORS_PER_USER = 16_000_000, 1000


def rows_by_shard(authors: StoredAuthors) -> list[np.ndarray]:
    """Shards are random, since neighbouring ids may share a label. They do not depend on the number of workers."""
    if not len(authors):
        return []
    order = np.random.default_rng(0).permutation(len(authors))
    loads = np.cumsum(np.maximum(authors.characters[order] / SHARD_CHARACTERS, 1 / _SHARD_AUTHORS))
    count = math.ceil(loads[-1])
    cuts = np.searchsorted(loads, loads[-1] * np.arange(1, count) / count)
    return [np.sort(rows) for rows in np.split(order, cuts) if len(rows)]


@dataclass(frozen=True)
class Extraction(Generic[F]):
    """The rows are the `authors`, then their shortened `copies`. Those lie in shards of their own, and add no terms."""

    lang: str
    view_name: str
    extractor: Extractor[F]
    authors: StoredAuthors
    copies: StoredAuthors

    @cached_property
    def _shards(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        return rows_by_shard(self.authors), rows_by_shard(self.copies)

    @property
    def _fewest_users(self) -> int:
        by_size = min(self.authors.characters.sum() // _CHARACTERS_PER_USER, len(self.authors) // _AUTHORS_PER_USER)
        return max(FEWEST_AUTHORS, int(by_size))

    @property
    def _key_ranges(self) -> int:
        return min(_MOST_KEY_RANGES, math.ceil(len(self._shards[0]) / _SHARDS_PER_KEY_RANGE))

    def _name(self, *parts: object) -> str:
        return "-".join(map(str, (self.lang, self.view_name, *parts)))

    def shard_jobs(self, pretrained: Pretrained, workspace: Workspace) -> dict[str, Job]:
        # A common term has at least the average number of users in one of the shards, where it is then spelled.
        fewest_to_spell, jobs = math.ceil(self._fewest_users / len(self._shards[0])), dict[str, Job]()
        # Encoded posts are in this process's cache.
        stays_here = self.extractor.encoder_settings() is not None
        pretrained = pretrained if stays_here else Pretrained(weights=pretrained.weights)
        for stored, shards, ranges in (
            (self.authors, self._shards[0], self._key_ranges),
            (self.copies, self._shards[1], 0),
        ):
            for rows in shards:
                load: Callable[[], list[Author]] = partial(list, stored.take(rows))
                load = load if stays_here else workspace.share(f"{self.lang}-{len(jobs)}", load)
                work = partial(_extract, self.extractor, load, pretrained, ranges, fewest_to_spell)
                jobs[self._name(len(jobs))] = Job(work, stored.characters[rows].sum(), stays_here=stays_here)
        return jobs

    def term_jobs(self, extracted: Mapping[str, Result]) -> dict[str, Job]:
        shards, jobs = [extracted[self._name(number)] for number in range(len(self._shards[0]))], {}
        for number in range(len(self._kinds(extracted))):
            for key_range in range(self._key_ranges):
                loaders = [shard.loader(f"terms-{number}-{key_range}") for shard in shards]
                work = partial(_common_terms, loaders, self._fewest_users)
                jobs[self._name(number, key_range)] = Job(work, release_gil=True)
        return jobs

    def features(self, extracted: Mapping[str, Result], terms: Mapping[str, Result]) -> tuple[Shards[F], np.ndarray]:
        """With each row's evidence."""
        by_shard = [*self._shards[0], *(len(self.authors) + rows for rows in self._shards[1])]
        shards = [extracted[self._name(number)] for number in range(len(by_shard))]
        common_terms = {
            kind: CommonTerms.joined(
                [terms[self._name(number, key_range)].loader("terms")() for key_range in range(self._key_ranges)]
            )
            for number, kind in enumerate(self._kinds(extracted))
        }
        loaders, extras = [shard.loader("features") for shard in shards], self.extractor.extras(common_terms)
        evidence = np.concatenate([shard.loader("evidence")() for shard in shards])[
            np.argsort(np.concatenate(by_shard))
        ]
        return Shards(loaders, *places_of(by_shard), common_terms, extras), evidence

    def _kinds(self, extracted: Mapping[str, Result]) -> list[str]:
        return extracted[self._name(0)].loader("kinds")()


def extract_in_shards(
    extractions: Sequence[Extraction[Any]], pretrained: Pretrained, workspace: Workspace
) -> list[tuple[Shards[Any], np.ndarray]]:
    """Each one's features and evidence. All languages and views share the two stages."""
    jobs = {name: job for each in extractions for name, job in each.shard_jobs(pretrained, workspace).items()}
    extracted = workspace.run("Features", jobs)
    terms = workspace.run(
        "Terms", {name: job for each in extractions for name, job in each.term_jobs(extracted).items()}
    )
    return [each.features(extracted, terms) for each in extractions]


def _extract(
    extractor: Extractor[F], load: Callable[[], list[Author]], pretrained: Pretrained, ranges: int, fewest_to_spell: int
) -> Parts:
    features = extractor.extract_for_training(authors := load(), pretrained)
    sources = features.term_sources() if ranges else {}
    by_source = map_on_cores(lambda source: Frequencies.by_range(source, ranges, fewest_to_spell), sources.values())
    return {
        "features": features.as_shard(),
        "evidence": extractor.evidence(authors, features),
        "kinds": list(sources),
        **{
            f"terms-{number}-{key_range}": frequencies
            for number, by_range in enumerate(by_source)
            for key_range, frequencies in enumerate(by_range)
        },
    }


def _common_terms(loaders: Sequence[Callable[[], Frequencies]], fewest: int) -> Parts:
    return {"terms": CommonTerms.in_range(loaders, fewest)}
