"""The steps that `prevalence` and `regress` share: analysing a labelled sample, and the facts of a result."""

from collections.abc import Sequence

from gp_models.errors import InputError
from gp_models.estimates.estimate import ASK_FOR_LABELS
from gp_models.profiler import Profiler
from pipelines.compute.options import ComputeOptions
from pipelines.corpus.base import Corpus
from pipelines.corpus.groups import By, as_specs
from pipelines.corpus.label_map import LabelMap
from pipelines.corpus.labels import LabelSource, read_labels
from pipelines.corpus.options import TableOptions
from pipelines.corpus.row_values import Columns
from pipelines.samples.coded import CodedSample
from pipelines.samples.population import Population
from pipelines.shares.formula import Formula
from pipelines.shares.model_scores import ModelScores
from pipelines.shares.results import SampleFacts, StudyFacts
from pipelines.shares.with_sample import WithSample
from pipelines.stages.prediction import Prediction, identified_for

NO_SAMPLE: SampleFacts = {"sample": None, "design": None, "agreement": None, "predictors": []}


def require_labels(labels: LabelSource | None, asked: str) -> None:
    if labels is None:
        raise InputError(f"{asked} needs labels, since a model's guesses would bias the result. {ASK_FOR_LABELS}")


def read_sample(
    labels: LabelSource,
    profiler: Profiler,
    corpus: Corpus,
    author_column: str | None = None,
    label_column: str | None = None,
    label_map: LabelMap = None,
    encoding: str | None = None,
) -> CodedSample:
    label_column = label_column or (None if profiler.task.is_gender else profiler.task.name)
    reading = TableOptions(
        author_column=author_column, label_column=label_column, encoding=encoding, label_map=label_map
    )
    sample = CodedSample.of(read_labels(labels, reading))
    sample.check_labels(profiler.labels, corpus.problem_log)
    return sample


def read_formula(
    text: str, family: str, rows: str | None, profiler: Profiler, corpus: Corpus, sample: CodedSample
) -> Formula:
    return Formula(text, family, rows, Columns(corpus), profiler.task.name, sample.with_labels(profiler.labels))


def analyse_sample(
    profiler: Profiler,
    corpus: Corpus,
    sample: CodedSample,
    options: ComputeOptions,
    *,
    score_column: str | Sequence[str] | None,
    formula: Formula | None,
    by: By = None,
    weight: str | None = None,
) -> tuple[WithSample, Prediction]:
    """Reads the columns that are asked about, and scores every author. The prediction knows what went wrong."""
    score_columns = [Columns(corpus).require(name, "--score-column") for name in as_specs(score_column)]
    variables = formula.variables if formula else []
    corpus = identified_for([*as_specs(by), *variables], profiler, corpus)
    population = Population.read(corpus, by, weight, [*score_columns, *variables], with_counts=bool(formula))
    sample.check_design(population)
    prediction = Prediction(profiler, corpus, options)
    return WithSample(population, ModelScores.of(prediction), sample, score_columns), prediction


def study_facts(
    profiler: Profiler, corpus: Corpus, languages: list[str], labels: list[str], sample: SampleFacts
) -> StudyFacts:
    """The command fills in the problems, methods, references and files."""
    return {
        "model": profiler.name,
        "task": profiler.task.name,
        "languages": languages,
        "labels": labels,
        **sample,
        "left_out": {kind: count for kind, count in corpus.problem_log.counts().items() if "left out" in kind},
        "problems": [],
        "methods": "",
        "references": [],
        "files": [],
    }
