"""The keyword arguments of the Python interface. They mirror the commands' options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gp_models.pretrained.photos import PhotoSettings
from gp_models.system.files import PathLike, as_path
from pipelines.compute.resources import Request


@dataclass(frozen=True, kw_only=True)
class ComputeOptions:
    """The options of every command that runs a model."""

    detector: str | None = None
    weights: PathLike | None = None
    address: str | None = None
    workers: int | None = None
    gpus_per_worker: float | None = None

    def __post_init__(self) -> None:
        if self.detector:
            PhotoSettings.for_detector(self.detector)

    @property
    def request(self) -> Request:
        return Request(self.workers, self.gpus_per_worker)


@dataclass(frozen=True, kw_only=True)
class Options(ComputeOptions):
    """The options of `train`, `tune` and `compare`."""

    folds: int = 10
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)
    vectors: PathLike | None = None
    overwrite: bool = False
    # A column, or several to cross, for each of whose values the scores are also given.
    by: str | Sequence[str] | None = None
    # A note for the metrics, the report and the model cards, such as that the corpus is synthetic.
    remark: str | None = None

    @property
    def overrides(self) -> dict[str, Any]:
        return {**self.settings, **({"vectors": str(as_path(self.vectors))} if self.vectors else {})}
