"""What is run: reading corpora, and training, tuning and predicting on Ray."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipelines.comparison import compare
    from pipelines.corpus import read_corpus
    from pipelines.prediction import evaluate, faces, predict
    from pipelines.training import train, tune

__all__ = ["compare", "evaluate", "faces", "predict", "read_corpus", "train", "tune"]

# Imported on first use, so that `--help` loads none of the heavy libraries.
_HOMES = {
    "read_corpus": "corpus",
    "train": "training",
    "tune": "training",
    "compare": "comparison",
    "predict": "prediction",
    "evaluate": "prediction",
    "faces": "prediction",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pipelines' has no attribute {name!r}")
    return pkgutil.resolve_name(f"pipelines.{_HOMES[name]}:{name}")
