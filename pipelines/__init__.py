"""What is run: reading corpora, and training, tuning and predicting on Ray."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipelines.checking import check
    from pipelines.comparison import compare
    from pipelines.corpus import read_corpus
    from pipelines.evaluation import evaluate
    from pipelines.explaining import explain
    from pipelines.face_table import faces
    from pipelines.group_shares import prevalence
    from pipelines.prediction import predict
    from pipelines.sampling import sample
    from pipelines.training import train, tune

__all__ = [
    "check",
    "compare",
    "evaluate",
    "explain",
    "faces",
    "predict",
    "prevalence",
    "read_corpus",
    "sample",
    "train",
    "tune",
]

# Imported on first use, so that `--help` loads none of the heavy libraries.
_HOMES = {
    "read_corpus": "corpus",
    "check": "checking",
    "train": "training",
    "tune": "training",
    "compare": "comparison",
    "predict": "prediction",
    "evaluate": "evaluation",
    "explain": "explaining",
    "prevalence": "group_shares",
    "sample": "sampling",
    "faces": "face_table",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pipelines' has no attribute {name!r}")
    return pkgutil.resolve_name(f"pipelines.{_HOMES[name]}:{name}")
