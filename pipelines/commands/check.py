"""`check`: what a corpus holds, what was skipped and what looks wrong."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.core.batches import author_batches
from gp_models.pretrained.photos import OK, PhotoResult, read_photo
from gp_models.system.files import map_in_threads
from gp_models.text.features.usable import count_letters, known_scripts, usable_lengths, why_unusable
from pipelines.compute.options import ComputeOptions, Options
from pipelines.compute.runtime import Runtime
from pipelines.compute.streams import map_batches
from pipelines.corpus import Authors, Corpus, as_corpus
from pipelines.corpus.base import Problems
from pipelines.corpus.leaks import AuthorHashes, report_duplicates
from pipelines.corpus.odd_labels import OWN_CLASSES, TYPOS, meant_by_typo
from pipelines.reporter import Reporter, uses_reporter
from pipelines.stages.photos import Digests, digest
from pipelines.stages.training_sets import TooFewAuthors, check_enough_authors, rare_label_problem, rare_labels

_SKEWED = 0.75
_THUMBNAIL = 64
_FIRST_AUTHORS, _FIRST_POSTS = 3, 3
_USUAL_SPELLINGS = {FEMALE: FEMALE, "woman": FEMALE, MALE: MALE, "man": MALE, "unknown": "unknown"}
# A column with more values than this holds something else than labels.
_MOST_LABELS_COMPARED = 20


class Counts(TypedDict):
    authors: int
    posts: int
    photos: int
    labels: dict[str, int]
    unlabelled: int


class LanguageCounts(Counts):
    """The `_each` keys give the minimum, the median and the maximum per author."""

    posts_each: dict[str, int]
    characters_each: dict[str, int]
    photos_each: dict[str, int]


class FirstAuthor(TypedDict):
    author: str
    label: str | None
    name: str
    bio: str
    posts: list[str]


class CheckResult(Counts):
    task: str
    layout: str | None
    columns: dict[str, list[str]]
    counted: dict[str, int]
    first_authors: list[FirstAuthor]
    languages: dict[str, LanguageCounts]
    leaks: list[list[str]]
    problems: list[str]
    details: dict[str, list[str]]


@uses_reporter
def check(corpus: Authors, *, reporter: Reporter | None = None, **options: Any) -> CheckResult:
    """How a corpus was understood, its counts and leaks, and all that was left out. It downloads and trains nothing.

    `options` are those of `ComputeOptions`.
    """
    source, rows, hashes, stubs, letters = as_corpus(corpus), [], [], [], []
    first_authors: list[FirstAuthor] = []
    with Runtime(ComputeOptions(**options)) as runtime:
        for authors, found in map_batches(_examine, author_batches(source), "Check", runtime):
            first_authors += map(_first_posts, authors[: _FIRST_AUTHORS - len(first_authors)])
            if runtime.is_cluster and any(isinstance(content, PhotoResult) for content in found.digests.values()):
                # The photos may be visible only from here.
                found = _examine(authors)
            for path, status in found.bad_photos.items():
                source.problem_log.add(f"Photos left out ({status})", path)
            hashes.append(found.hashes)
            letters += found.letters
            for author in authors:
                rows.append((author.lang, author.label, len(author.posts), author.characters, len(author.photos)))
                # Enough to name them later, without their text.
                stubs.append(Author(author.id, author.lang, ("…",) * author.has_text, label=author.label))
    table = pd.DataFrame(rows, columns=["lang", "label", "posts", "characters", "photos"])
    leaks = report_duplicates(stubs, AuthorHashes.joined(hashes).main_accounts(), source.problem_log)
    _check_labels(Counter(author.label for author in stubs if author.label), source)
    for lang, index in table.groupby("lang").groups.items():
        _check_language(lang, [stubs[row] for row in index], [letters[row] for row in index], source.problem_log)
    return {
        **_counts(table),
        "task": source.task.name,
        "layout": ", ".join(source.reading.layouts) or None,
        "columns": source.reading.columns,
        "counted": source.problem_log.totals,
        "first_authors": first_authors,
        "languages": {lang: _language_counts(part) for lang, part in table.groupby("lang")},
        "leaks": leaks,
        "problems": source.problems,
        "details": source.problem_log.as_dict(),
    }


def _first_posts(author: Author) -> FirstAuthor:
    posts = list(author.posts[:_FIRST_POSTS])
    return {"author": author.id, "label": author.label, "name": author.name, "bio": author.bio, "posts": posts}


def _language_counts(table: pd.DataFrame) -> LanguageCounts:
    posts, characters, photos = (_spread(table[name]) for name in ("posts", "characters", "photos"))
    return {**_counts(table), "posts_each": posts, "characters_each": characters, "photos_each": photos}


def _counts(table: pd.DataFrame) -> Counts:
    return {
        "authors": len(table),
        "posts": int(table["posts"].sum()),
        "photos": int(table["photos"].sum()),
        "labels": table["label"].value_counts().sort_index().to_dict(),
        "unlabelled": int(table["label"].isna().sum()),
    }


def _spread(counts: pd.Series) -> dict[str, int]:
    return {"least": int(counts.min()), "median": int(counts.median()), "most": int(counts.max())}


class _Findings(NamedTuple):
    hashes: AuthorHashes
    letters: list[Counter[str]]
    digests: Digests
    bad_photos: dict[str, str]


def _examine(authors: Sequence[Author]) -> _Findings:
    paths = [photo for author in authors for photo in author.photos]
    inspected = dict(zip(paths, map_in_threads(_inspect, paths), strict=True))
    digests = {path: content for path, (content, _) in inspected.items()}
    bad_photos = {path: status for path, (_, status) in inspected.items() if status != OK}
    return _Findings(AuthorHashes.of(authors, digests), count_letters(authors), digests, bad_photos)


def _inspect(path: str) -> tuple[str | PhotoResult, str]:
    from gp_models.photos.decode import BadPhoto, decode

    if isinstance(content := read_photo(path), PhotoResult):
        return content, content.status
    try:
        decode(content, _THUMBNAIL)
    except BadPhoto as problem:
        return digest(content), str(problem)
    return digest(content), OK


def _check_labels(counts: Counter[str], corpus: Corpus) -> None:
    if message := corpus.label_ambiguity(counts):
        corpus.problem_log.add("Ambiguous labels, which cannot be trained on or scored", message)
    commonest = counts.most_common(_MOST_LABELS_COMPARED)
    for label, count in counts.most_common():
        if label in (FEMALE, MALE) or corpus.task.is_ambiguous(label):
            continue
        spellings = {other: other for other, authors in commonest if authors > count}
        spellings |= _USUAL_SPELLINGS if corpus.task.is_gender else {}
        case = f"{label!r} ({count})"
        if meant := meant_by_typo(label, spellings):
            corpus.problem_log.add(TYPOS, f"{case} for {meant!r}")
        elif corpus.task.is_gender and not ({FEMALE, MALE} <= counts.keys() and any(map(str.isalpha, label))):
            corpus.problem_log.add(OWN_CLASSES, case)


def _check_language(lang: str, authors: list[Author], letters: list[Counter[str]], problems: Problems) -> None:
    lengths = usable_lengths(letters, known_scripts(letters))
    for row, reason in enumerate(why_unusable(np.array([author.has_text for author in authors]), letters, lengths)):
        if reason and authors[row].has_text:
            problems.add(f"Authors who will be undetermined from their text, for {reason}", authors[row].id)
    labelled = [author for author in authors if author.label]
    if not (labels := Counter(author.label for author in labelled if author.has_text)):
        return
    known = [author.label for author in labelled], np.array([author.has_text for author in labelled])
    main_accounts = np.arange(len(labelled))
    try:
        check_enough_authors(lang, *known, main_accounts, Options.folds)
    except TooFewAuthors as error:
        problems.add("Languages that `train` cannot learn", str(error))
    else:
        rare = rare_labels(*known, main_accounts)
        for author in labelled:
            if author.label in rare:
                problems.add(rare_label_problem(lang, author.label), author.id)
    (commonest, count), total = labels.most_common(1)[0], labels.total()
    if count > _SKEWED * total:
        problems.add(
            "Skewed labels, where recall says more than accuracy", f"{lang} is {count / total:.0%} {commonest}"
        )
