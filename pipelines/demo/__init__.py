"""The whole job on a generated corpus: Ray Data, Tune and Train, fusion, then prediction."""

from typing import Any

from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import PathLike, as_bytes, reachable
from pipelines.commands.predict import predict
from pipelines.commands.train import TrainingResult, tune
from pipelines.corpus import read_corpus
from pipelines.demo.corpus import corpus_files, write_corpus
from pipelines.reporter import say
from pipelines.stages.training_sets import check_seed
from pipelines.storage.destination import Destination, TableDestination
from pipelines.storage.earlier_outputs import PREDICTION_TABLE
from pipelines.storage.run_files import METRICS, WORK, names_at_risk, read_json
from pipelines.storage.run_folder import Run, check_run_files
from pipelines.storage.user_files import OutputKind

REMARK = "The demo's text is synthetic and its photos are stock pictures, so its accuracy means nothing."
NEXT_STEPS = """
For your own data, a PAN folder or a table with the columns author, text and gender:

  gender-profiler train posts.csv -o runs/first
  gender-profiler predict runs/first new-posts.csv -o predictions.csv
  gender-profiler prevalence runs/first new-posts.csv"""

_SETTINGS = {"min_steps": 40}


def run_demo(output: PathLike, *, seed: int = 0, overwrite: bool = False, **compute: Any) -> Run[TrainingResult]:
    say(REMARK)
    check_seed(seed)
    folder = reachable(output)
    # Inside the run, where a cluster's workers can see the photos.
    corpus, predictions = folder / f"demo-corpus-{seed}", folder / "new-authors.csv"
    # All is checked first, so that a refusal comes before any file is written.
    TableDestination(PREDICTION_TABLE, predictions, [], overwrite)
    _check_run_folder(folder, seed, overwrite)
    _write_corpora(corpus, seed, overwrite)
    compute["detector"] = compute.get("detector") or "haar"
    options: dict[str, Any] = {"folds": 3, "seed": seed, "settings": _SETTINGS, "remark": REMARK}
    run = tune(read_corpus(corpus / "train"), folder, trials=4, overwrite=overwrite, **(compute | options))
    predicted = predict(folder, read_corpus(corpus / "new"), predictions, overwrite=overwrite, **compute)
    say(f"Predicted {predicted['authors']} unlabelled authors into {predicted['output']}")
    return run


def _check_run_folder(folder: UPath, seed: int, overwrite: bool) -> None:
    # Unfinished work may have left files half exchanged, which `tune` puts right before it judges them.
    if overwrite or (folder / WORK).exists():
        return
    check_run_files(folder, names_at_risk(folder), [], overwrite)
    if (metrics := read_json(folder / METRICS)) and (metrics.get("remark"), metrics.get("seed")) != (REMARK, seed):
        raise InputError(f"{folder} holds another run than this demo's. Choose another -o, or pass --overwrite.")


def _write_corpora(folder: UPath, seed: int, overwrite: bool) -> None:
    # The authors per language, their seed, and whether they are labelled.
    parts = {"train": (60, seed, True), "new": (4, seed + 1, False)}
    contents = {f"{part}/{name}": as_bytes(content) for part in parts for name, content in corpus_files(*parts[part])}
    kind = OutputKind(
        "demo",
        lambda file: file.read_bytes() == contents[file.relative_to(folder).as_posix()],
        "is not as `demo` left it, and may hold your work",
    )
    with Destination(kind, folder, list(contents), [], overwrite).writing(list(contents)):
        for part, arguments in parts.items():
            write_corpus(folder / part, *arguments)
