"""One language's labelled authors, split into folds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from gp_models.core.author import Author
from gp_models.errors import InputError
from gp_models.pretrained.encoders import Embed
from gp_models.recipe import Recipe
from gp_models.stacking.split import Split, deal_folds
from gp_models.system.files import content_hash
from gp_models.text.features.shorten import shortened_copies
from gp_models.text.features.usable import count_signs, known_scripts, usable_lengths, why_unusable
from pipelines.corpus.base import Problems
from pipelines.corpus.leaks import Traces, report_twins
from pipelines.stages.embeddings import EmbeddingCache
from pipelines.storage.fingerprint import fingerprint

_NEEDS_WORDS = "Training needs posts with words, also where photos are given. Check --text-column."


class TooFewAuthors(InputError):
    pass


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
        check_enough(lang, authors, leaders, folds)
        labels = np.array([author.label for author in authors])
        has_text = np.array([author.has_text for author in authors], bool)
        return cls(lang, authors, Split(labels, deal_folds(labels, has_text, leaders, folds, seed), has_text), leaders)

    def with_copies(self, most: int, seed: int) -> Self:
        copies, owners = shortened_copies(self.authors, most, seed)
        return replace(self, copies=copies, split=replace(self.split, owners=owners))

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
    authors: Sequence[Author],
    folds: int,
    seed: int,
    digests: Mapping[str, Any] | None = None,
    problems: Problems | None = None,
    fewest: int = 0,
) -> list[Dataset]:
    """Labels and languages with too few authors are left out, and named in `problems`.

    `digests` tell photos by their content. `fewest` is how many authors of two labels a search needs.
    """
    if folds < 2:
        raise InputError(f"--folds must be at least 2, not {folds}.")
    check_seed(seed)
    problems = problems or Problems()
    by_language = defaultdict(list)
    for author in in_order(authors):
        by_language[author.lang].append(author)
    datasets, reasons = [], {}
    for lang, writers in by_language.items():
        try:
            kept, leaders = _trainable(lang, writers, digests, folds, fewest)
        except TooFewAuthors as error:
            reasons[lang] = str(error)
            continue
        datasets.append(Dataset.of(lang, kept, leaders, folds, seed))
        kept_labels = {author.label for author in kept}
        for author in writers:
            if author.label not in kept_labels:
                problems.add(rare_label_problem(lang, author.label), author.id)
    if not datasets:
        raise InputError(" ".join(reasons.values()))
    for lang, reason in reasons.items():
        for author in by_language[lang]:
            problems.add(f"{reason} Authors left out of training for that", author.id)
    return datasets


def _trainable(
    lang: str, authors: list[Author], digests: Mapping[str, Any] | None, folds: int, fewest: int
) -> tuple[list[Author], np.ndarray]:
    """The authors whose label can be learned, and their leaders."""
    # Leaving some out may part or join twins, and so change the counts.
    while True:
        leaders = Traces.of(authors, digests).leaders()
        check_enough(lang, authors, leaders, folds, fewest)
        if not (rare := rare_labels(authors, leaders)):
            break
        authors = [author for author in authors if author.label not in rare]
    if not any(count_signs([author])[0] for author in authors):
        raise TooFewAuthors(f"The language {lang!r} has only links, mentions, numbers or punctuation. {_NEEDS_WORDS}")
    return authors, leaders


def reported_datasets(
    authors: Sequence[Author], folds: int, seed: int, digests: Mapping[str, Any], problems: Problems, fewest: int = 0
) -> tuple[list[Dataset], list[str]]:
    """`datasets_by_language`, and the corpus's problems, which are also shown: they may be why it fails."""
    try:
        datasets = datasets_by_language(authors, folds, seed, digests, problems, fewest)
        for dataset in datasets:
            report_twins(dataset.authors, dataset.leaders, problems)
    finally:
        lines = problems.report()
    return datasets, lines


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"--seed must be from 0 to {2**31 - 1}, not {seed}.")


def rare_labels(authors: Sequence[Author], leaders: np.ndarray) -> set[str | None]:
    """A label needs two authors, so that one can be learned from while the other is scored."""
    counts = _label_counts(authors, leaders)
    return {author.label for author in authors if counts[author.label] < 2}


def rare_label_problem(lang: str, label: str | None) -> str:
    return f"Authors left out of training because too few of the language {lang!r} are labelled {label!r}"


def check_enough(lang: str, authors: Sequence[Author], leaders: np.ndarray, folds: int, fewest: int = 0) -> None:
    counts, twins = _label_counts(authors, leaders), int((leaders != np.arange(len(leaders))).sum())
    have = ", ".join(f"{count} {label}" for label, count in counts.most_common(10)) or "none"
    besides = f", besides {twins} who repeat their posts or photos" if twins else ""
    where = f"The language {lang!r} has these labelled authors with text: {have}{besides}."
    if not counts:
        raise TooFewAuthors(f"{where} {_NEEDS_WORDS}")
    if len(counts) < 2:
        raise TooFewAuthors(f"{where} Training needs at least two labels. Check the labels, or add authors.")
    if (runner_up := counts.most_common(2)[1][1]) < fewest:
        raise TooFewAuthors(
            f"{where} That is too few authors to tune on: the search needs {fewest} each of two labels. "
            "Use `train`, or add authors."
        )
    if runner_up < folds:
        fix = f"Pass --folds {runner_up}, or add authors." if runner_up > 1 else "Add authors."
        raise TooFewAuthors(f"{where} That is too few for {folds} folds, which need {folds} each of two labels. {fix}")


def _label_counts(authors: Sequence[Author], leaders: np.ndarray) -> Counter[str | None]:
    """Of the authors with text, and twins count once."""
    return Counter(author.label for row, author in enumerate(authors) if author.has_text and leaders[row] == row)
