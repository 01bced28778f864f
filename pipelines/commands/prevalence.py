"""`prevalence`: each label's share of a corpus and of its groups."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gp_models.profiler import Profiler
from gp_models.system.files import PathLike
from pipelines.compute.options import ComputeOptions
from pipelines.corpus import Authors, as_corpus
from pipelines.corpus.groups import By
from pipelines.corpus.label_map import LabelMap
from pipelines.corpus.labels import LabelSource
from pipelines.report.methods import prevalence_methods
from pipelines.report.study_files import share_files, write_share_files
from pipelines.reporter import Reporter, uses_reporter
from pipelines.samples.population import EVERYONE, Population
from pipelines.shares.group_table import GroupTable, trend_points
from pipelines.shares.regression import fit_formula
from pipelines.shares.results import AuthorCounts, PrevalenceResult, Regression, StudyFacts
from pipelines.shares.study import NO_SAMPLE, analyse_sample, read_formula, read_sample, require_labels, study_facts
from pipelines.shares.with_sample import WithSample
from pipelines.shares.without_labels import WithoutErrorRates, WithoutLabels
from pipelines.stages.prediction import Model, Prediction, as_profiler, identified_for
from pipelines.stages.training_sets import check_seed


@uses_reporter
def prevalence(
    run: Model,
    corpus: Authors,
    output: PathLike | None = None,
    *,
    by: By = None,
    labels: LabelSource | None = None,
    weight: str | None = None,
    score_column: str | Sequence[str] | None = None,
    formula: str | None = None,
    family: str = "linear",
    rows: str | None = None,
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
    corpus's own labels are never used. With one, `weight` gives the shares of posts, words or a column, and `formula`
    adds a regression as `regress` fits it. `output` is a folder for the page of results, its tables and its plot.
    `options` are those of `ComputeOptions`.
    """
    check_seed(seed)
    for option, given in ("--weight", weight), ("--score-column", score_column), ("--formula", formula):
        if given:
            require_labels(labels, option)
    profiler, source = as_profiler(run), as_corpus(corpus)
    sample = None
    if labels is not None:
        sample = read_sample(labels, profiler, source, author_column, label_column, label_map, encoding)
    inputs = source, profiler.folder, sample.labels.source if sample else None
    files = share_files(output, *inputs, overwrite=overwrite) if output else None
    compute = ComputeOptions(**options)
    if sample:
        model = read_formula(formula, family, rows, profiler, source, sample) if formula else None
        analysis, prediction = analyse_sample(
            profiler, source, sample, compute, score_column=score_column, formula=model, by=by, weight=weight
        )
        result = result_with_sample(profiler, analysis, fit_formula(model, analysis) if model else None)
    else:
        population = Population.read(identified_for(by, profiler, source), by)
        # Only the text's error rates are known, so photos can help only where labels correct for them.
        prediction = Prediction(profiler, population.corpus.without_photos(), compute)
        result = _result_without_labels(prediction, population, seed)
    result["problems"] = prediction.report_problems()
    return result | {"files": write_share_files(result, files)}


def result_with_sample(
    profiler: Profiler, analysis: WithSample, regression: Regression | None = None
) -> PrevalenceResult:
    estimates = {name: analysis.estimate(name) for name in analysis.population.domains}
    table = GroupTable(analysis.population, estimates, analysis.labels, analysis.people)
    facts = study_facts(
        profiler, analysis.population.corpus, analysis.scores.languages, analysis.labels, analysis.facts()
    )
    counts = {name: analysis.counts(name) for name in estimates}
    return _result(profiler, analysis.population, facts, table, counts, regression)


def _result_without_labels(prediction: Prediction, population: Population, seed: int) -> PrevalenceResult:
    profiler, languages = prediction.profiler, set[str]()
    estimator = (WithoutLabels if profiler.is_users_own else WithoutErrorRates)(prediction, seed)
    for batch, surveyed in prediction.map(estimator.reader, "Shares", population.groups):
        languages.update(profiler.by_language(batch.authors))
        estimator.add(batch.authors, surveyed)
    estimates = {
        name: estimator.estimate(name, domain.members, np.random.default_rng([seed, number]))
        for number, (name, domain) in enumerate(population.domains.items())
    }
    facts = study_facts(profiler, population.corpus, sorted(languages), estimator.labels, NO_SAMPLE)
    counts = {name: estimator.counts(domain.members) for name, domain in population.domains.items()}
    return _result(profiler, population, facts, GroupTable(population, estimates, estimator.labels, []), counts, None)


def _result(
    profiler: Profiler,
    population: Population,
    facts: StudyFacts,
    table: GroupTable,
    counts: Mapping[str | None, AuthorCounts],
    regression: Regression | None,
) -> PrevalenceResult:
    names, weights = [name for name in population.domains if name is not EVERYONE], population.weights
    overall = table.row(EVERYONE, counts[EVERYONE])
    result: PrevalenceResult = {
        **facts,
        "by": population.groups.name if population.groups else None,
        "weight": {"name": weights.name, "combine": weights.combine} if weights else None,
        "overall": overall,
        "groups": [table.row(name, counts[name]) for name in names] or [overall],
        "differences": table.differences(),
        "trend": trend_points(population.groups, names),
        "regression": regression,
    }
    result["methods"], result["references"] = prevalence_methods(result, profiler)
    return result
