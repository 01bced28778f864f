"""How many workers a stage gets, and what each holds, from what the cluster has or can scale to."""

import ctypes
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from gp_models.errors import InputError
from pipelines.compute.ray_internals import autoscaler_config
from pipelines.reporter import plural

# One worker leaves a GPU idle most of the time, since it prepares its batches on one core. More than
# two would crowd a small GPU's memory.
_WORKERS_PER_GPU = 2


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True


@cache
def local_gpus() -> int:
    """The GPUs that torch can use here. Without NVIDIA's driver there are none, and torch stays unloaded."""
    if not has_nvidia_driver():
        return 0
    import torch

    # The count alone includes GPUs whose driver is too old for this torch.
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


@dataclass(frozen=True)
class Request:
    """The user's overrides. `gpus_per_worker=0` keeps the work off the GPUs."""

    workers: int | None = None
    gpus_per_worker: float | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers must be at least 1, not {self.workers}.")
        if self.gpus_per_worker is not None and not 0 <= self.gpus_per_worker <= 1:
            raise InputError(f"--gpus-per-worker is a share of one GPU, from 0 to 1, not {self.gpus_per_worker}.")


@dataclass(frozen=True)
class Pool:
    """Between `fewest` and `most` workers, each with one CPU and `gpus` of a GPU."""

    fewest: int
    most: int
    gpus: float


@dataclass(frozen=True)
class Node:
    cpus: int
    gpus: int

    @classmethod
    def of(cls, resources: Mapping[str, float]) -> Self:
        return cls(int(resources.get("CPU", 0)), int(resources.get("GPU", 0)))

    def room(self, gpus_per_worker: float) -> int:
        return min(self.cpus, self.gpus * int(1 / gpus_per_worker + 1e-9)) if gpus_per_worker else self.cpus


@dataclass(frozen=True)
class Capacity:
    """The nodes that there can be at most. Where they `may_change`, a stage starts on the first that is ready."""

    nodes: tuple[Node, ...]
    may_change: bool

    @classmethod
    def of_session(cls, may_change: bool) -> Self:
        import ray

        live = [Node.of(node["Resources"]) for node in ray.nodes() if node["Alive"]]
        config = autoscaler_config(ray.get_runtime_context().gcs_address) if may_change else None
        possible = nodes_in_config(config) if config else []
        return cls(tuple(max(live, possible, key=lambda nodes: sum(node.cpus for node in nodes))), may_change)

    @property
    def gpus(self) -> int:
        return sum(node.gpus for node in self.nodes if node.cpus)

    def pool(self, jobs: int, request: Request, uses_gpu: bool = True) -> Pool:
        share = request.gpus_per_worker if uses_gpu else 0
        if share is None:
            share = self._gpu_share(jobs, request.workers)
        room = sum(node.room(share) for node in self.nodes)
        if room < (request.workers or 1):
            needs = f"1 CPU and {share:g} GPU" if share else "1 CPU"
            raise InputError(
                f"{plural(request.workers or 1, 'worker')} can never start: a worker needs {needs}, "
                f"and there is room for {room}. Lower --workers or --gpus-per-worker, or add nodes."
            )
        most = max(1, min(jobs, request.workers or room))
        return Pool(1 if self.may_change else most, most, share)

    def _gpu_share(self, jobs: int, workers: int | None) -> float:
        """The largest GPU fraction at which all workers run at once, so that they spread out before they share."""
        if not self.gpus:
            return 0
        per_gpu = math.ceil((workers or min(jobs, _WORKERS_PER_GPU * self.gpus)) / self.gpus)
        return math.floor(1e4 / per_gpu) / 1e4


def nodes_in_config(config: Mapping[str, Any]) -> list[Node]:
    """Every node that the cluster may have."""
    head, workers = [], []
    for name, kind in config["available_node_types"].items():
        # On-premises machines report their size only when they join.
        node = Node.of({"CPU": 1, **kind.get("resources", {})})
        workers += [node] * kind.get("max_workers", 0)
        head += [node] * (name == config["head_node_type"])
    return head + sorted(workers, key=lambda node: -node.gpus)[: config.get("max_workers")]


def limit_worker_resources() -> None:
    """Keep a worker to one thread, whatever the user's environment says, and to the GPU that Ray gave it.

    The number of threads changes rounding, and so the result. Ray Train shows each worker all of its node's GPUs.
    """
    import ray

    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, ray.get_gpu_ids()))
