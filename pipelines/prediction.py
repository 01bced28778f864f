"""`predict`: a saved model's answer for each author, written to a file."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from gp_models.errors import InputError
from gp_models.files import PathLike
from pipelines.corpus import Authors, as_corpus
from pipelines.loaded_model import Prediction
from pipelines.options import ComputeOptions
from pipelines.outputs import check_table_name, output_path, write_pan, write_table


def predict(
    run: PathLike,
    corpus: Authors,
    output: PathLike,
    *,
    format: str = "table",
    min_confidence: float = 0.0,
    prior: Mapping[str, float] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write a row per author, or PAN's XML, and return the counts. `options` are those of `ComputeOptions`."""
    authors = as_corpus(corpus)
    target = output_path(output, *authors.inputs)
    if format not in ("table", "pan"):
        raise InputError(f"There is no format {format!r}. Pass --format pan, or leave it out to write a table.")
    if format == "table":
        check_table_name(target)
    prediction, counts = Prediction(run, authors, ComputeOptions(**options)), Counter[str]()

    def tables() -> Iterator[pd.DataFrame]:
        for _, table in prediction.batches(min_confidence, prior):
            counts.update(table["gender"])
            yield table

    (write_pan if format == "pan" else write_table)(target, tables())
    return {
        "authors": counts.total(),
        "undetermined": counts.pop("", 0),
        "labels": dict(sorted(counts.items())),
        "output": str(target),
        "problems": prediction.report_problems(),
    }
