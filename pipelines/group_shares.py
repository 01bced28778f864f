"""`prevalence`: each label's share of a corpus and of its groups."""

from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np

from gp_models.author import Author
from gp_models.batches import author_batches
from gp_models.files import PathLike
from gp_models.language_model import Reading
from gp_models.prevalence.groups import Estimate, TextSurvey, from_parts, from_sample
from gp_models.prevalence.shares import Shares
from pipelines.corpus import Authors, as_corpus
from pipelines.corpus.groups import By, Groups, read_groups
from pipelines.corpus.labels import Labels, read_labels, unmatched
from pipelines.corpus.rows import TableOptions
from pipelines.dataset import check_seed
from pipelines.options import ComputeOptions
from pipelines.prediction import Prediction
from pipelines.report.methods import methods_paragraph
from pipelines.report.shares import share_files, write_share_files

# Stands for all authors, whatever the groups are called.
_EVERYONE = None
_MOST_GROUPS_IN_PAIRS = 20


def prevalence(
    run: PathLike,
    corpus: Authors,
    output: PathLike | None = None,
    *,
    by: By = None,
    labels: PathLike | None = None,
    seed: int = 0,
    author_column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Shares with 95% intervals, for all authors or for each value of the column `by`.

    `labels` is a file with a labelled random sample, which the column and encoding options are about. The corpus's
    own labels are never used. `output` is a folder for the table, the plot and the methods paragraph. `options` are
    those of `ComputeOptions`.
    """
    check_seed(seed)
    source = as_corpus(corpus)
    files = share_files(output, *source.inputs, labels) if output else {}
    sample = read_labels(labels, TableOptions(author_column, None, label_column, encoding)) if labels else None
    groups = read_groups(source, by)
    # Only the text's error rates are known, so photos can help only where labels correct for them.
    survey = _Survey(
        Prediction(run, source if sample else source.without_photos(), ComputeOptions(**options)), groups, sample
    )
    names = sorted(name for name in survey.members if name is not _EVERYONE)
    estimates = {name: survey.estimate(name, seed + number) for number, name in enumerate([_EVERYONE, *names])}
    rows = {name: survey.describe(name, estimate) for name, estimate in estimates.items()}

    shown = {name: shares for name in names if (shares := estimates[name].shares)}
    largest = max(shown, key=lambda name: rows[name]["authors"], default=None)
    pairs = [pair for pair in combinations(shown, 2) if len(shown) <= _MOST_GROUPS_IN_PAIRS or largest in pair]
    result = {
        "model": survey.prediction.profiler.recipe.name,
        "by": groups and groups.name,
        "languages": sorted(survey.languages),
        "labels": survey.labels,
        "overall": rows[_EVERYONE],
        "groups": [rows[name] for name in names] or [rows[_EVERYONE]],
        "differences": [
            {"group": one, "versus": other, "shares": _by_label(shown[one].minus(shown[other]), survey.labels)}
            for one, other in pairs
        ],
        "problems": survey.prediction.report_problems(),
    }
    result["methods"] = methods_paragraph(result, survey.prediction.profiler)
    return result | {"files": write_share_files(result, files)}


class _Survey:
    """One pass over the corpus, which keeps a few numbers of each author."""

    def __init__(self, prediction: Prediction, groups: Groups | None, sample: Labels | None) -> None:
        self.prediction, profiler = prediction, prediction.profiler
        self.labels = sorted({*profiler.labels, *filter(None, sample.by_author.values() if sample else ())})
        self.members: dict[str | None, list[int]] = defaultdict(list)
        self._texts = {lang: TextSurvey(model) for lang, model in profiler.languages.items()}
        self._parents: dict[str, Estimate] = {}
        self._groups, self._has_sample, self.languages = groups, sample is not None, set[str]()
        ids: list[str] = []
        answers = []
        for batch in author_batches(prediction.corpus):
            for row, author in enumerate(batch, start=len(ids)):
                for group in self._groups_of(author):
                    self.members[group].append(row)
            ids += [author.id for author in batch]
            answers.append(np.zeros((len(batch), len(self.labels))))
            for lang, rows in profiler.by_language(batch).items():
                authors = [batch[row] for row in rows]
                self.languages.add(lang)
                self._add_texts(lang, authors, reading := profiler.read(lang, authors))
                columns = np.searchsorted(self.labels, profiler.languages[lang].classes)
                answers[-1][np.ix_(rows, columns)] = profiler.answer(
                    lang, authors, reading, prediction.photos
                ).probabilities
        self._answers, self._targets = np.concatenate(answers), self._sampled(ids, sample)

    def estimate(self, group: str | None, seed: int) -> Estimate:
        """Everyone's comes first, since it tells the groups what population they are from."""
        if self._has_sample:
            return from_sample(self._answers[self.members[group]], self._targets[self.members[group]], seed)
        parts = []
        for lang, texts in self._texts.items():
            if size := texts.size(group):
                own = texts.estimate(group, self._parents.get(lang), seed)
                self._parents.setdefault(lang, own)
                parts.append((own.in_columns(texts.model.classes.tolist(), self.labels), size))
        return from_parts(parts, self._undetermined(group), len(self.labels))

    def describe(self, group: str | None, estimate: Estimate) -> dict[str, Any]:
        return {
            "group": "all" if group is _EVERYONE else group,
            "authors": len(self.members[group]),
            "undetermined": self._undetermined(group),
            "labelled": int((self._targets[self.members[group]] >= 0).sum()),
            "status": estimate.status,
            "method": estimate.method,
            "reason": estimate.reason,
            "shares": _by_label(estimate.shares, self.labels) if estimate.shares else None,
        }

    def _groups_of(self, author: Author) -> list[str | None]:
        return [_EVERYONE, *(self._groups.of(author.lang, author.id) if self._groups else ())]

    def _undetermined(self, group: str | None) -> int:
        return len(self.members[group]) - sum(texts.size(group) for texts in self._texts.values())

    def _add_texts(self, lang: str, authors: list[Author], reading: Reading) -> None:
        usable, rows_by_group = np.flatnonzero(reading.lengths), defaultdict(list)
        for position, row in enumerate(usable):
            for group in self._groups_of(authors[row]):
                rows_by_group[group].append(position)
        if len(usable):
            groups: dict[object, np.ndarray] = {group: np.array(rows) for group, rows in rows_by_group.items()}
            own = [authors[row] for row in usable]
            self._texts[lang].add(own, reading.probabilities[usable], reading.lengths[usable], groups)

    def _sampled(self, ids: list[str], sample: Labels | None) -> np.ndarray:
        """Each author's label as an index, or -1."""
        if sample is None:
            return np.full(len(ids), -1)
        keys, corpus = list(map(sample.key, ids)), self.prediction.corpus
        # Losing some ids, such as all those with a leading zero, may make the sample no longer random.
        if strangers := sorted({key for key, label in sample.by_author.items() if label} - set(keys)):
            if not corpus.is_part or not any(keys):
                raise unmatched(sample, strangers, corpus)
            for stranger in strangers:
                corpus.found.add("Labels left out because no author of this language has their id", stranger)
        found = [sample.by_author[key] if key else None for key in keys]
        for key, label in zip(keys, found, strict=True):
            if key and not label:
                corpus.found.add("Sampled authors without a label, who are assumed to be like the labelled", key)
        return np.array([self.labels.index(label) if label else -1 for label in found])


def _by_label(shares: Shares, labels: list[str]) -> dict[str, dict[str, float]]:
    columns = zip(labels, shares.estimate, *shares.interval, strict=True)
    return {label: dict(zip(("estimate", "low", "high"), map(float, own), strict=True)) for label, *own in columns}
