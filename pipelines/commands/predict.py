"""`predict`: a saved model's answer for each author, written to a file."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from gp_models.errors import InputError
from gp_models.system.files import PathLike
from pipelines.commands.loaded_model import Prediction
from pipelines.compute.options import ComputeOptions
from pipelines.corpus import Authors, as_corpus
from pipelines.storage.destination import TableDestination, model_folder
from pipelines.storage.earlier_outputs import PREDICTION_TABLE
from pipelines.storage.pan_answers import PanDestination


def predict(
    run: PathLike,
    corpus: Authors,
    output: PathLike,
    *,
    format: str = "table",
    min_confidence: float = 0.0,
    prior: Mapping[str, float] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Write a row per author, or PAN's XML, and return the counts. `options` are those of `ComputeOptions`."""
    authors = as_corpus(corpus)
    if format not in ("table", "pan"):
        raise InputError(f"There is no format {format!r}. Pass --format pan, or leave it out to write a table.")
    destination = (
        PanDestination(output, run, authors, overwrite)
        if format == "pan"
        else TableDestination(PREDICTION_TABLE, output, [authors, model_folder(run)], overwrite)
    )
    prediction, counts = Prediction(run, authors, ComputeOptions(**options)), Counter[str]()

    def tables() -> Iterator[pd.DataFrame]:
        for _, table in prediction.batches(min_confidence, prior):
            counts.update(table["gender"])
            yield table

    destination.write_batches(tables())
    return {
        "authors": counts.total(),
        "undetermined": counts.pop("", 0),
        "labels": dict(sorted(counts.items())),
        "output": str(destination.path),
        "problems": prediction.report_problems(),
    }
