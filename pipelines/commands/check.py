"""`check`: what a corpus holds, what was skipped and what looks wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.core.batches import author_batches
from gp_models.core.label_spelling import is_ambiguous
from gp_models.pretrained.photos import OK, PhotoResult, read_photo
from gp_models.system.files import map_in_threads
from gp_models.text.features.usable import count_signs, known_scripts, usable_lengths, why_unusable
from pipelines.compute.options import Options
from pipelines.corpus import Authors, Corpus, as_corpus
from pipelines.corpus.base import Problems
from pipelines.corpus.leaks import Traces, report_twins
from pipelines.stages.dataset import TooFewAuthors, check_enough, rare_label_problem, rare_labels
from pipelines.stages.photos import digest

_SKEWED = 0.75
_THUMBNAIL = 64
_USUAL_SPELLINGS = {FEMALE: FEMALE, "woman": FEMALE, MALE: MALE, "man": MALE, "unknown": "unknown"}
# A column with more values than this holds something else than labels.
_MOST_LABELS_COMPARED = 20


def check(corpus: Authors) -> dict[str, Any]:
    """Counts, balance, lengths, leaks and all that a reader skipped. It downloads and trains nothing."""
    source, rows, traces, outlines, signs = as_corpus(corpus), [], [], [], []
    for authors in author_batches(source):
        traces.append(Traces.of(authors, _check_photos(authors, source.found)))
        rows += [
            (each.lang, each.label, len(each.posts), sum(map(len, each.posts)), len(each.photos)) for each in authors
        ]
        signs += count_signs(authors)
        # Enough of each author to name them later, without their text.
        outlines += [replace(each, posts=("…",) * each.has_text, photos=(), columns={}) for each in authors]
    table = pd.DataFrame(rows, columns=["lang", "label", "posts", "characters", "photos"])
    leaks = report_twins(outlines, Traces.joined(traces).leaders(), source.found)
    _check_labels(Counter(author.label for author in outlines if author.label), source)
    for lang, own in table.groupby("lang"):
        _check_language(
            str(lang), [outlines[row] for row in own.index], [signs[row] for row in own.index], source.found
        )
    return {
        **_counts(table),
        "languages": {
            lang: _counts(own) | {f"{name}_each": _spread(own[name]) for name in ("posts", "characters", "photos")}
            for lang, own in table.groupby("lang")
        },
        "leaks": leaks,
        "problems": source.problems,
        "details": source.found.as_dict(),
    }


def _counts(table: pd.DataFrame) -> dict[str, Any]:
    return {
        "authors": len(table),
        "posts": int(table["posts"].sum()),
        "photos": int(table["photos"].sum()),
        "labels": table["label"].value_counts().sort_index().to_dict(),
        "unlabelled": int(table["label"].isna().sum()),
    }


def _spread(counts: pd.Series) -> dict[str, int]:
    return {"least": int(counts.min()), "median": int(counts.median()), "most": int(counts.max())}


def _check_photos(authors: Sequence[Author], problems: Problems) -> dict[str, Any]:
    """Returns their digests."""
    paths, digests = [photo for author in authors for photo in author.photos], {}
    for path, (digests[path], status) in zip(paths, map_in_threads(_inspect, paths), strict=True):
        if status != OK:
            problems.add(f"Photos left out ({status})", path)
    return digests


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
        corpus.found.add("Ambiguous labels, which cannot be trained on or scored", message)
    commonest = counts.most_common(_MOST_LABELS_COMPARED)
    for label, count in counts.most_common():
        if label in (FEMALE, MALE) or is_ambiguous(label):
            continue
        spellings = {other: other for other, authors in commonest if authors > count} | _USUAL_SPELLINGS
        case = f"{label!r} ({count})"
        if close := get_close_matches(label, spellings, 1, 0.74):
            corpus.found.add("Labels that look like typos (see --label-map)", f"{case} for {spellings[close[0]]!r}")
        elif not {FEMALE, MALE} <= counts.keys() or not any(map(str.isalpha, label)):
            corpus.found.add("Labels that are each a class of their own, unless --label-map recodes them", case)


def _check_language(lang: str, authors: list[Author], signs: list[Counter[str]], problems: Problems) -> None:
    lengths = usable_lengths(signs, known_scripts(signs))
    for row, reason in enumerate(why_unusable(authors, signs, lengths)):
        if reason and authors[row].has_text:
            problems.add(f"Authors who will be undetermined from their text, for {reason}", authors[row].id)
    labelled = [author for author in authors if author.label]
    if not (labels := Counter(author.label for author in labelled if author.has_text)):
        return
    leaders = np.arange(len(labelled))
    try:
        check_enough(lang, labelled, leaders, Options.folds)
    except TooFewAuthors as error:
        problems.add("Languages that `train` cannot learn", str(error))
    else:
        rare = rare_labels(labelled, leaders)
        for author in labelled:
            if author.label in rare:
                problems.add(rare_label_problem(lang, author.label), author.id)
    (commonest, count), total = labels.most_common(1)[0], np.sum(list(labels.values()))
    if count > _SKEWED * total:
        problems.add(
            "Skewed labels, where recall says more than accuracy", f"{lang} is {count / total:.0%} {commonest}"
        )
