"""`predict`: a saved model's answer for each author, written to a file."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, TypedDict

import pandas as pd

from gp_models.core.task import ANSWER
from gp_models.errors import InputError
from gp_models.system.files import PathLike
from pipelines.compute.options import ComputeOptions
from pipelines.corpus import Authors, as_corpus
from pipelines.reporter import Reporter, uses_reporter
from pipelines.stages.prediction import Model, Prediction, answer_table, as_profiler
from pipelines.storage.destination import TableDestination
from pipelines.storage.earlier_outputs import PREDICTION_TABLE
from pipelines.storage.pan_answers import PanDestination


class PredictionResult(TypedDict):
    authors: int
    undetermined: int
    labels: dict[str, int]
    output: str
    problems: list[str]


@uses_reporter
def predict(
    run: Model,
    corpus: Authors,
    output: PathLike,
    *,
    format: str = "table",
    min_confidence: float = 0.0,
    prior: Mapping[str, float] | None = None,
    overwrite: bool = False,
    reporter: Reporter | None = None,
    **options: Any,
) -> PredictionResult:
    """Write a row per author, or PAN's XML, and return the counts. `options` are those of `ComputeOptions`."""
    profiler, authors = as_profiler(run), as_corpus(corpus)
    if format not in ("table", "pan"):
        raise InputError(f"There is no format {format!r}. Pass --format pan, or leave it out to write a table.")
    destination = (
        PanDestination(output, profiler, authors, overwrite)
        if format == "pan"
        else TableDestination(PREDICTION_TABLE, output, [authors, profiler.folder], overwrite)
    )
    prediction, counts = Prediction(profiler, authors, ComputeOptions(**options)), Counter[str]()

    def tables() -> Iterator[pd.DataFrame]:
        for batch, table in prediction.map(
            partial(answer_table, prediction.profiler, min_confidence, prior), "Predictions"
        ):
            prediction.note_languages(batch.authors)
            counts.update(table[ANSWER])
            yield table if format == "pan" else table.rename(columns=profiler.task.columns)

    destination.write_batches(tables())
    return {
        "authors": counts.total(),
        "undetermined": counts.pop("", 0),
        "labels": dict(sorted(counts.items())),
        "output": str(destination.path),
        "problems": prediction.report_problems(),
    }
