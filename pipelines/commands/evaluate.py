"""`evaluate`: a saved model's scores on a labelled corpus."""

import json
from typing import Any

import numpy as np
import pandas as pd

from gp_models.core.author import Author
from gp_models.explanation import top_terms
from gp_models.profiler import Profiler
from gp_models.system.files import PathLike, reachable
from pipelines.commands.predict import Prediction
from pipelines.compute.options import ComputeOptions
from pipelines.corpus import Authors, as_corpus
from pipelines.corpus.base import Problems
from pipelines.corpus.groups import By, Groups, read_groups
from pipelines.corpus.leaks import Traces, TrainingAuthors
from pipelines.scoring import diagnostics, metrics
from pipelines.scoring.intervals import Dependence
from pipelines.storage.destination import Destination, model_folder
from pipelines.storage.earlier_outputs import EVALUATION
from pipelines.storage.run_folder import METRICS, PREDICTIONS, REPORT, TRACES
from pipelines.storage.tables import csv_text


def evaluate(
    run: PathLike,
    corpus: Authors,
    output: PathLike | None = None,
    *,
    by: By = None,
    min_confidence: float = 0.0,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Score a model on a corpus's labelled authors. `output` is a folder for the report.

    `options` are those of `ComputeOptions`.
    """
    source = as_corpus(corpus)
    names, inputs = (METRICS, PREDICTIONS, REPORT), (source, model_folder(run))
    destination = Destination(EVALUATION, output, names, inputs, overwrite) if output else None
    groups = read_groups(source, by)
    prediction = Prediction(run, source.labelled(), ComputeOptions(**options))
    tables, batch_traces = [], []
    for authors, table in prediction.batches(min_confidence):
        truth, photos, posts = zip(*((each.label, len(each.photos), len(each.posts)) for each in authors), strict=True)
        tables.append(table.assign(truth=truth, photos=photos, posts=posts))
        batch_traces.append(Traces.of(authors, prediction.photos.digests))
    table, traces = pd.concat(tables, ignore_index=True), Traces.joined(batch_traces)
    for label in sorted(set(table["truth"]) - set(prediction.profiler.labels)):
        source.found.add("Labels that the model lacks, whose authors count as wrong", label)
    table["in_training"] = _in_training(run, traces, table["author"], source.found)
    dependence = Dependence(traces.leaders())

    summary = {
        "model": prediction.profiler.recipe.name,
        "by": groups and groups.name,
        "min_confidence": min_confidence,
        "languages": {
            lang: _score(rows, groups, dependence[rows.index]) | {"top_terms": _top_terms(prediction.profiler, lang)}
            for lang, rows in table.groupby("lang")
        },
        "in_training": table["author"][table["in_training"]].tolist(),
        "problems": prediction.report_problems(),
    }
    if destination:
        from pipelines.report import evaluation_page

        page = evaluation_page(summary, prediction.profiler)
        contents = json.dumps(summary, indent=2, ensure_ascii=False), csv_text(table.drop(columns="photos")), page
        destination.write(dict(zip(names, contents, strict=True)))
    return summary


def _score(table: pd.DataFrame, groups: Groups | None, dependence: Dependence) -> dict[str, Any]:
    unseen, right = ~table["in_training"], table["gender"] == table["truth"]
    return {
        **metrics.score(table, table["photos"].any(), dependence),
        **diagnostics.diagnose(table, groups, dependence),
        "in_training": int(table["in_training"].sum()),
        "not_in_training": metrics.proportion(right[unseen], dependence[unseen]) if unseen.any() else None,
    }


def _top_terms(profiler: Profiler, lang: str) -> list[dict[str, Any]]:
    author = Author("", lang)
    return top_terms(profiler.languages[profiler.language_for(author)]) if profiler.serves(author) else []


def _in_training(run: PathLike, traces: Traces, ids: pd.Series, problems: Problems) -> np.ndarray:
    file, known = reachable(run) / TRACES, np.zeros(len(ids), bool)
    if not file.is_file():
        problems.add("Training authors cannot be recognised without this file of the run", TRACES)
        return known
    training_authors = TrainingAuthors(Traces.parse(file.read_bytes(), str(file)))
    for kind, matches in training_authors.match_traces(traces).items():
        for row in np.flatnonzero((matches >= 0) & ~known):
            problems.add(
                f"Authors who were in the training data, going by their {kind}, and flatter the score", ids[row]
            )
        known |= matches >= 0
    return known
