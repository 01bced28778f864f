"""`regress`: a regression with gender among its terms, corrected by a labelled sample."""

from collections.abc import Sequence
from typing import Any

from gp_models.system.files import PathLike
from pipelines.compute.options import ComputeOptions
from pipelines.corpus import Authors, as_corpus
from pipelines.corpus.label_map import LabelMap
from pipelines.corpus.labels import LabelSource
from pipelines.report.methods import regression_methods
from pipelines.report.study_files import regression_files, write_regression_files
from pipelines.reporter import Reporter, uses_reporter
from pipelines.samples.population import EVERYONE
from pipelines.shares.regression import fit_formula
from pipelines.shares.results import RegressionResult
from pipelines.shares.study import analyse_sample, read_formula, read_sample, require_labels, study_facts
from pipelines.stages.prediction import Model, as_profiler


@uses_reporter
def regress(
    run: Model,
    corpus: Authors,
    output: PathLike | None = None,
    *,
    formula: str,
    labels: LabelSource,
    family: str = "linear",
    rows: str | None = None,
    score_column: str | Sequence[str] | None = None,
    author_column: str | None = None,
    label_column: str | None = None,
    label_map: LabelMap = None,
    encoding: str | None = None,
    overwrite: bool = False,
    reporter: Reporter | None = None,
    **options: Any,
) -> RegressionResult:
    """Coefficients with 95% intervals, for a formula such as "likes ~ female + age".

    `family` is linear or logistic. `rows` is authors or posts, and by default posts if any variable differs between an
    author's rows. The other arguments are as for `prevalence`.
    """
    require_labels(labels, "`regress`")
    profiler, source = as_profiler(run), as_corpus(corpus)
    sample = read_sample(labels, profiler, source, author_column, label_column, label_map, encoding)
    inputs = source, profiler.folder, sample.labels.source
    files = regression_files(output, *inputs, overwrite=overwrite) if output else None
    model = read_formula(formula, family, rows, profiler, source, sample)
    analysis, prediction = analyse_sample(
        profiler, source, sample, ComputeOptions(**options), score_column=score_column, formula=model
    )
    result: RegressionResult = {
        **fit_formula(model, analysis),
        **study_facts(profiler, source, analysis.scores.languages, analysis.labels, analysis.facts()),
        "counts": analysis.counts(EVERYONE),
        "corpus_authors": len(analysis.population),
    }
    result["problems"] = prediction.report_problems()
    result["methods"], result["references"] = regression_methods(result, profiler)
    return result | {"files": write_regression_files(result, files)}
