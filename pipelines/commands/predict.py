"""`predict`: a saved model's answer for each author, written to a file."""

import pickle
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, TypedDict

from gp_models.core.task import ANSWER
from gp_models.errors import InputError
from gp_models.estimates.corpus_likeness import CorpusLikeness
from gp_models.system.files import PathLike
from gp_models.system.scratch import ScratchFile
from pipelines.compute.options import ComputeOptions
from pipelines.corpus import Authors, as_corpus
from pipelines.reporter import Reporter, uses_reporter
from pipelines.stages.prediction import Model, Prediction, answer_table, as_profiler
from pipelines.storage.destination import TableDestination
from pipelines.storage.earlier_outputs import PREDICTION_TABLE
from pipelines.storage.pan_answers import PanDestination

_KEPT_IN_MEMORY = 16_000_000
_UNLIKE = (
    "Languages in which this corpus is unlike the training one, so that the text may be read far worse than the "
    "model's card says. A labelled `sample` and `evaluate` show how well"
)


class PredictionResult(TypedDict):
    """`unlike_training` has the languages whose authors fail the test of likeness."""

    authors: int
    undetermined: int
    labels: dict[str, int]
    unlike_training: list[str]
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
    # The test of likeness needs the whole corpus, so the rows wait for their notes.
    likeness, waiting, places = CorpusLikeness(profiler.training), ScratchFile("the predictions", _KEPT_IN_MEMORY), []
    answer = partial(answer_table, prediction.profiler, min_confidence, prior)
    for batch, table in prediction.map(answer, "Predictions"):
        prediction.note_languages(batch.authors)
        counts.update(table[ANSWER])
        places.append(waiting.append(pickle.dumps(table)))
        for lang, rows in profiler.by_language(batch.authors).items():
            likeness.add(lang, (batch.authors[row] for row in rows))
    for lang in (unlike := likeness.unlike_languages()):
        authors.problem_log.add(_UNLIKE, lang)

    tables = (profiler.with_likeness(pickle.loads(waiting.read(*place)), unlike) for place in places)
    columns = {} if format == "pan" else profiler.task.columns
    destination.write_batches(table.rename(columns=columns) for table in tables)
    return {
        "authors": counts.total(),
        "undetermined": counts.pop("", 0),
        "labels": dict(sorted(counts.items())),
        "unlike_training": unlike,
        "output": str(destination.path),
        "problems": prediction.report_problems(),
    }
