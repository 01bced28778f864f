"""One language's training texts: each corpus's authors, and copies that hold parts of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.features.shorten import copy_owners, shortened_copy
from gp_models.text.features.usable import count_letters, known_scripts, usable_lengths
from scripts.general.settings import MOST_CHARACTERS, SEED, Language

CLASSES = np.array([FEMALE, MALE])


class Kind(IntEnum):
    """What a text holds of its author.

    The last two are their sentences in the first person, and the others. Women use the first person more, but so do
    some genres. With these copies the model learns not to take every impersonal text for a man's.
    """

    WHOLE, SHORTENED, PERSONAL, IMPERSONAL = range(4)


# In training, of all texts of each kind together.
_KIND_WEIGHTS = np.array([1, 0.3, 0.5, 0.5])
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_FEWEST_CHARACTERS = 100


@dataclass(frozen=True)
class Texts:
    """A row per text, with the whole authors first.

    `owners` has the row of each text's author, `corpora` the index of its source, and `targets` that of its label.
    """

    language: Language
    authors: list[Author]
    kinds: np.ndarray
    owners: np.ndarray
    corpora: np.ndarray
    targets: np.ndarray
    lengths: np.ndarray
    scripts: list[str]
    ngrams: NgramBlocks

    @classmethod
    def of(cls, language: Language, by_source: Mapping[str, Sequence[Author]], recipe: Recipe) -> Self:
        by_corpus = [by_source[source.name] for source in language.sources]
        whole = [_capped(author) for authors in by_corpus for author in authors]
        corpora = np.repeat(np.arange(len(by_corpus)), list(map(len, by_corpus)))
        targets = np.array([CLASSES.tolist().index(author.label) for author in whole])
        rows = [(author, Kind.WHOLE, row) for row, author in enumerate(whole)]
        rows += _shortened_copies(whole, corpora, language)
        if language.first_person:
            rows += _copies_by_person(whole, re.compile(language.first_person, re.IGNORECASE))
        authors = [author for author, _, _ in rows]
        kinds, owners = np.array([row[1:] for row in rows]).T
        letters = count_letters(authors)
        scripts = known_scripts(letters[: len(whole)])
        lengths = usable_lengths(letters, scripts)
        ngrams = recipe.text_views[0].extractor(language.code).extract(authors, Pretrained({}))
        return cls(language, authors, kinds, owners, corpora[owners], targets[owners], lengths, scripts, ngrams)

    @property
    def is_whole(self) -> np.ndarray:
        return self.kinds == Kind.WHOLE

    @cached_property
    def whole_counts(self) -> NgramBlocks:
        return self.ngrams[self.is_whole].counted()

    @cached_property
    def weights(self) -> np.ndarray:
        """Within a corpus both labels weigh the same, so that its genre says nothing about the label."""
        columns = np.column_stack([self.corpora, self.targets, self.kinds])
        _, groups, sizes = np.unique(columns, axis=0, return_inverse=True, return_counts=True)
        by_corpus = np.bincount(self.corpora[self.is_whole]) * [source.weight for source in self.language.sources]
        by_group = by_corpus[self.corpora] / len(CLASSES) * _KIND_WEIGHTS[self.kinds]
        return (by_group / sizes[groups.ravel()]).astype(np.float32)

    def scored(self, corpus: int) -> np.ndarray:
        """A mask of the corpus's texts that are like real ones: its authors and their shortened copies."""
        return (self.corpora == corpus) & np.isin(self.kinds, [Kind.WHOLE, Kind.SHORTENED]) & (self.lengths > 0)

    def balanced(self, chosen: np.ndarray, per_label: int | None = None) -> np.ndarray:
        """Rows of the mask `chosen`, as many of each label. The rarer label's rows are repeated."""
        rng = np.random.default_rng(SEED)
        by_label = [rng.permutation(np.flatnonzero(chosen & (self.targets == label))) for label in range(len(CLASSES))]
        return np.concatenate([np.resize(rows, per_label or max(map(len, by_label))) for rows in by_label])


def _capped(author: Author) -> Author:
    """With the posts that start within `MOST_CHARACTERS`."""
    starts = np.cumsum([0, *map(len, author.posts[:-1])])
    return replace(
        author, posts=tuple(post[:MOST_CHARACTERS] for post in author.posts[: sum(starts < MOST_CHARACTERS)])
    )


def _shortened_copies(
    authors: Sequence[Author], corpora: np.ndarray, language: Language
) -> Iterator[tuple[Author, Kind, int]]:
    rng, characters = np.random.default_rng(SEED), np.array([author.characters for author in authors])
    for number, source in enumerate(language.sources):
        rows = np.flatnonzero(corpora == number)
        for owner in rows[copy_owners(characters[rows], source.copies * len(rows), rng)]:
            yield shortened_copy(authors[owner], rng), Kind.SHORTENED, owner


def _copies_by_person(authors: Sequence[Author], first_person: re.Pattern[str]) -> Iterator[tuple[Author, Kind, int]]:
    for owner, author in enumerate(authors):
        by_kind: dict[Kind, list[str]] = {Kind.PERSONAL: [], Kind.IMPERSONAL: []}
        for post in author.posts:
            for sentence in _SENTENCE_END.split(post):
                by_kind[Kind.PERSONAL if first_person.search(sentence) else Kind.IMPERSONAL].append(sentence)
        for kind, sentences in by_kind.items():
            if sum(map(len, sentences)) > _FEWEST_CHARACTERS:
                yield Author("", author.lang, tuple(sentences)), kind, owner
