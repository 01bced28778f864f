"""The whole job on a generated corpus: Ray Data, Tune and Train, fusion, then prediction."""

from typing import Any

from gp_models.files import PathLike, as_path
from pipelines.console import say
from pipelines.corpus import read_corpus
from pipelines.demo.corpus import write_corpus
from pipelines.prediction import predict
from pipelines.run_folder import Run
from pipelines.training import tune

REMARK = "The demo's text is synthetic and its photos are stock pictures, so its accuracy means nothing."
NEXT_STEPS = """
For your own data, a PAN folder or a table with the columns author, text and gender:

  gender-profiler train posts.csv -o runs/first
  gender-profiler predict runs/first new-posts.csv -o predictions.csv
  gender-profiler prevalence runs/first new-posts.csv"""

_SETTINGS = {"min_steps": 40}


def run_demo(output: PathLike, *, seed: int = 0, overwrite: bool = False, **compute: Any) -> Run:
    say(REMARK)
    folder = as_path(output)
    # Inside the run, where a cluster's workers can see the photos.
    known, new = (folder / f"demo-corpus-{seed}" / part for part in ("train", "new"))
    write_corpus(known, authors=60, seed=seed, labelled=True)
    write_corpus(new, authors=4, seed=seed + 1, labelled=False)
    compute["detector"] = compute.get("detector") or "haar"
    options: dict[str, Any] = {
        "folds": 3,
        "seed": seed,
        "settings": _SETTINGS,
        "remark": REMARK,
        "overwrite": overwrite,
    }
    run = tune(read_corpus(known), folder, trials=4, **(compute | options))
    predicted = predict(folder, read_corpus(new), folder / "new-authors.csv", **compute)
    say(f"Predicted {predicted['authors']} unlabelled authors into {predicted['output']}")
    return run
