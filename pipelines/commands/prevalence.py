"""`prevalence`: each label's share of a corpus and of its groups."""

from array import array
from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from gp_models.estimates.estimate import Estimate
from gp_models.estimates.shares import Shares
from gp_models.general.built_in import BuiltInProfiler
from gp_models.system.files import PathLike
from pipelines.compute.options import ComputeOptions
from pipelines.corpus import Authors, as_corpus
from pipelines.corpus.groups import By, Groups, read_groups
from pipelines.corpus.label_map import LabelMap
from pipelines.corpus.labels import LabelSource, read_labels
from pipelines.corpus.options import TableOptions
from pipelines.report.methods import methods_paragraph
from pipelines.report.shares import share_files, write_share_files
from pipelines.reporter import Reporter, uses_reporter
from pipelines.shares.coded_sample import CodedSample
from pipelines.shares.estimators import EVERYONE, WithoutErrorRates, WithoutLabels, WithSample
from pipelines.shares.results import GroupShares, PrevalenceResult, Share
from pipelines.shares.sample_design import withheld_for_design
from pipelines.stages.prediction import Batch, Model, Prediction, as_profiler, identified_for
from pipelines.stages.training_sets import check_seed

_MOST_GROUPS_IN_PAIRS = 20


@uses_reporter
def prevalence(
    run: Model,
    corpus: Authors,
    output: PathLike | None = None,
    *,
    by: By = None,
    labels: LabelSource | None = None,
    seed: int = 0,
    author_column: str | None = None,
    label_column: str | None = None,
    label_map: LabelMap = None,
    encoding: str | None = None,
    overwrite: bool = False,
    reporter: Reporter | None = None,
    **options: Any,
) -> PrevalenceResult:
    """Shares with 95% intervals, for all authors or for each value of the column `by`.

    `labels` is a table with a labelled random sample, which the column, label and encoding options are about. The
    corpus's own labels are never used. `output` is a folder for the table, the plot and the methods paragraph.
    `options` are those of `ComputeOptions`.
    """
    check_seed(seed)
    profiler, source = as_profiler(run), as_corpus(corpus)
    label_column = label_column or (None if profiler.task.is_gender else profiler.task.name)
    reading = TableOptions(
        author_column=author_column, label_column=label_column, encoding=encoding, label_map=label_map
    )
    sample = None if labels is None else CodedSample.of(read_labels(labels, reading))
    if sample:
        sample.check_labels(profiler.labels, source.problem_log)
    inputs = source, profiler.folder, sample.labels.source if sample else None
    files = share_files(output, *inputs, overwrite=overwrite) if output else None
    source = identified_for(by, profiler, source)
    groups = read_groups(source, by)
    # Only the text's error rates are known, so photos can help only where labels correct for them.
    prediction = Prediction(profiler, source if sample else source.without_photos(), ComputeOptions(**options))
    without_labels = WithoutErrorRates if isinstance(profiler, BuiltInProfiler) else WithoutLabels
    estimator = WithSample(prediction, sample) if sample else without_labels(prediction, seed)
    members, languages = _read_corpus_once(prediction, groups, estimator)

    names = sorted(name for name in members if name is not EVERYONE)
    estimates = {
        name: estimator.estimate(name, members[name], np.random.default_rng([seed, number]))
        for number, name in enumerate([EVERYONE, *names])
    }
    if isinstance(estimator, WithSample):
        estimates |= withheld_for_design(np.array(estimator.places), members)
    rows = {name: _describe(name, members[name], estimate, estimator) for name, estimate in estimates.items()}
    shares_by_group = {name: shares for name in names if (shares := estimates[name].shares)}
    result: PrevalenceResult = {
        "model": profiler.name,
        "task": profiler.task.name,
        "by": groups.name if groups else None,
        "languages": languages,
        "labels": estimator.labels,
        "sample": estimator.sample_counts() if isinstance(estimator, WithSample) else None,
        "overall": rows[EVERYONE],
        "groups": [rows[name] for name in names] or [rows[EVERYONE]],
        "differences": [
            {
                "group": one,
                "versus": other,
                "shares": _by_label(shares_by_group[one].minus(shares_by_group[other]), estimator.labels),
            }
            for one, other in _pairs({name: len(members[name]) for name in shares_by_group})
        ],
        "problems": prediction.report_problems(),
        "methods": "",
        "files": [],
    }
    result["methods"] = methods_paragraph(result, profiler)
    return result | {"files": write_share_files(result, files)}


def _read_corpus_once(
    prediction: Prediction, groups: Groups | None, estimator: WithSample | WithoutLabels
) -> tuple[dict[str | None, np.ndarray], list[str]]:
    """One pass over the corpus. Returns each group's rows in it, and the languages that the model read."""
    members: dict[str | None, array[int]] = defaultdict(lambda: array("i"))
    languages: set[str] = set()
    reader: Callable[[Batch], Any] = estimator.reader
    for batch, result in prediction.map(reader, "Shares", groups):
        for row, author_groups in enumerate(batch.groups, start=len(members[EVERYONE])):
            for group in EVERYONE, *author_groups:
                members[group].append(row)
        languages.update(prediction.profiler.by_language(batch.authors))
        estimator.add(batch.authors, result)
    return {group: np.array(rows) for group, rows in members.items()}, sorted(languages)


def _pairs(sizes: dict[str, int]) -> list[tuple[str, str]]:
    """Every pair of groups or, of very many, each with the largest."""
    if len(sizes) <= _MOST_GROUPS_IN_PAIRS:
        return list(combinations(sizes, 2))
    largest = max(sizes, key=sizes.__getitem__)
    return [(min(name, largest), max(name, largest)) for name in sizes if name != largest]


def _describe(
    group: str | None, members: np.ndarray, estimate: Estimate, estimator: WithSample | WithoutLabels
) -> GroupShares:
    return {
        "group": "all" if group is None else group,
        "authors": len(members),
        **estimator.counts(members),
        "status": estimate.status,
        "method": estimate.method,
        "reason": estimate.reason,
        "shares": _by_label(estimate.shares, estimator.labels) if estimate.shares else None,
    }


def _by_label(shares: Shares, labels: list[str]) -> dict[str, Share]:
    columns = zip(labels, shares.estimate.tolist(), *(end.tolist() for end in shares.interval), strict=True)
    return {label: {"estimate": estimate, "low": low, "high": high} for label, estimate, low, high in columns}
