"""One language's training texts: each corpus's authors, and shortened copies of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.features.shorten import copy_owners, shortened_copy
from gp_models.text.features.usable import count_letters, known_scripts, usable_lengths
from scripts.general.settings import COPY_WEIGHT, MOST_CHARACTERS, SEED, Language

CLASSES = np.array([FEMALE, MALE])


@dataclass(frozen=True)
class Texts:
    """A row per text, with the whole authors first.

    `owners` has the row of each text's author, `corpora` the index of its source, and `targets` that of its label.
    """

    language: Language
    authors: list[Author]
    owners: np.ndarray
    corpora: np.ndarray
    targets: np.ndarray
    lengths: np.ndarray
    scripts: list[str]
    counts: NgramBlocks

    @classmethod
    def of(cls, language: Language, by_source: Mapping[str, Sequence[Author]], recipe: Recipe) -> Self:
        rng, whole, corpora, owners = np.random.default_rng(SEED), list[Author](), list[int](), list[int]()
        for number, source in enumerate(language.sources):
            authors = [_capped(author) for author in by_source[source.name] if author.has_text]
            characters = np.array([author.characters for author in authors])
            owners += (len(whole) + copy_owners(characters, source.copies * len(authors), rng)).tolist()
            whole += authors
            corpora += [number] * len(authors)
        authors = whole + [shortened_copy(whole[owner], rng) for owner in owners]
        rows = np.array([*range(len(whole)), *owners])
        targets = np.array([CLASSES.tolist().index(author.label) for author in whole])
        letters = count_letters(authors)
        scripts = known_scripts(letters[: len(whole)])
        counts = recipe.text_views[0].extractor(language.code).extract_for_training(authors, Pretrained({}))
        lengths = usable_lengths(letters, scripts)
        return cls(language, authors, rows, np.array(corpora)[rows], targets[rows], lengths, scripts, counts)

    @cached_property
    def is_whole(self) -> np.ndarray:
        return self.owners == np.arange(len(self.owners))

    @cached_property
    def weights(self) -> np.ndarray:
        """Within a corpus both labels weigh the same, so that its genre says nothing about the label."""
        _, groups, sizes = np.unique(
            np.column_stack([self.corpora, self.targets, self.is_whole]),
            axis=0,
            return_inverse=True,
            return_counts=True,
        )
        by_corpus = np.bincount(self.corpora[self.is_whole]) * [source.weight for source in self.language.sources]
        by_group = by_corpus[self.corpora] / len(CLASSES) * np.where(self.is_whole, 1, COPY_WEIGHT)
        return (by_group / sizes[groups.ravel()]).astype(np.float32)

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
