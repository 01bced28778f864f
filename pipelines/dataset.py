"""One language's labelled authors, split into folds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from gp_models.author import Author
from gp_models.errors import InputError
from gp_models.files import content_hash
from gp_models.recipe import Recipe
from gp_models.split import Split, deal_folds
from gp_models.text.encoder.settings import Embed
from gp_models.text.shorten import shortened_copies
from gp_models.text.usable import count_signs, known_scripts, usable_lengths, why_unusable
from pipelines.corpus.base import Problems
from pipelines.embeddings import EmbeddingCache
from pipelines.fingerprint import fingerprint
from pipelines.leaks import Traces, report_twins


@dataclass(frozen=True)
class Readability:
    """The scripts of a dataset, each row's usable length, and why it is 0 where it is."""

    scripts: list[str]
    lengths: np.ndarray
    reasons: np.ndarray


@dataclass(frozen=True)
class Dataset:
    """Authors with one `leader` share their posts or photos, and are never parted. `copies` are the split's."""

    lang: str
    authors: list[Author]
    split: Split
    leaders: np.ndarray
    copies: list[Author] = field(default_factory=list)

    @classmethod
    def of(cls, lang: str, authors: list[Author], leaders: np.ndarray, folds: int, seed: int) -> Self:
        labels = np.array([author.label for author in authors])
        has_text = np.array([author.has_text for author in authors], bool)
        leads = leaders == np.arange(len(authors))
        check_enough(lang, Counter(labels[has_text & leads].tolist()), folds, int((~leads).sum()))
        return cls(lang, authors, Split(labels, deal_folds(labels, has_text, leaders, folds, seed), has_text), leaders)

    def with_copies(self, most: int, seed: int) -> Self:
        copies, owners = shortened_copies(self.authors, most, seed)
        dataset = replace(self, copies=copies, split=replace(self.split, owners=owners))
        if not dataset.readability.lengths.any():
            check_enough(self.lang, Counter(), 2)
        return dataset

    @property
    def rows(self) -> list[Author]:
        return self.authors + self.copies

    @cached_property
    def readability(self) -> Readability:
        signs = count_signs(self.rows)
        lengths = usable_lengths(signs, scripts := known_scripts(signs[: len(self.authors)]))
        return Readability(scripts, lengths, why_unusable(self.rows, signs, lengths))

    def fingerprint(self, recipes: Iterable[Recipe]) -> str:
        """Of the text and labels, and of any other file that these recipes read."""
        files = {file for recipe in recipes for file in recipe.extractor().files_read(self.lang)}
        authors = [fingerprint(author.id, author.label, author.posts) for author in self.authors]
        return fingerprint(self.lang, authors, sorted(map(content_hash, files)))

    def extract(self, recipe: Recipe, embed: Embed | None = None) -> Any:
        """Extraction learns nothing, so one serves every fold."""
        return recipe.extractor(self.lang).using(embed or EmbeddingCache()).fit_transform(self.rows)


def in_order(authors: Iterable[Author]) -> list[Author]:
    """Sorted, so that the order of a corpus's rows or files changes nothing."""
    ordered = sorted(authors, key=lambda author: (author.lang, author.id))
    for (_, author_id), count in Counter((author.lang, author.id) for author in ordered).most_common(1):
        if count > 1:
            raise InputError(f"Author {author_id} is given {count} times. Put all their posts in one Author.")
    return ordered


def datasets_by_language(
    authors: Sequence[Author], folds: int, seed: int, digests: Mapping[str, Any] | None = None
) -> list[Dataset]:
    """`digests` tell photos by their content."""
    if folds < 2:
        raise InputError(f"--folds must be at least 2, not {folds}.")
    check_seed(seed)
    by_language = defaultdict(list)
    for author in in_order(authors):
        by_language[author.lang].append(author)
    return [Dataset.of(lang, own, Traces.of(own, digests).leaders(), folds, seed) for lang, own in by_language.items()]


def reported_datasets(
    authors: Sequence[Author], folds: int, seed: int, digests: Mapping[str, Any], problems: Problems
) -> tuple[list[Dataset], list[str]]:
    """`datasets_by_language`, and the corpus's problems, which are also shown: they may be why it fails."""
    try:
        datasets = datasets_by_language(authors, folds, seed, digests)
        for dataset in datasets:
            report_twins(dataset.authors, dataset.leaders, problems)
    finally:
        lines = problems.report()
    return datasets, lines


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"--seed must be from 0 to {2**31 - 1}, not {seed}.")


def check_enough(lang: str, counts: Counter[str], folds: int, twins: int = 0) -> None:
    have = ", ".join(f"{count} {label}" for label, count in counts.most_common(10)) or "none"
    besides = f", besides {twins} who repeat their posts or photos" if twins else ""
    where = f"The language {lang!r} has these labelled authors with text: {have}{besides}."
    if not counts:
        raise InputError(f"{where} Training needs posts with words, also where photos are given. Check --text-column.")
    if len(counts) < 2:
        raise InputError(f"{where} Training needs at least two labels. Check the labels, or pick another --lang.")
    if (runner_up := counts.most_common(2)[1][1]) < folds:
        fix = f"Pass --folds {runner_up}, or add authors." if runner_up > 1 else "Add authors."
        raise InputError(f"{where} That is too few for {folds} folds, which need {folds} each of two labels. {fix}")
    for label, count in counts.items():
        if count == 1:
            raise InputError(
                f"Only one author of the language {lang!r} is labelled {label!r}, too few to learn from. "
                "Correct that label, empty it, or add authors."
            )
