"""Waiting for a cluster's first worker node, and refusing one whose GPU cannot be used."""

import time

from gp_models.errors import InputError
from pipelines.compute.resources import Pool, has_nvidia_driver, local_gpus
from pipelines.reporter import say, warn

# A new machine takes minutes to start and to install its packages.
_HINT_SECONDS = 300.0


def wait_for_worker_nodes(pool: Pool) -> list[str]:
    """The ids of the nodes that can run this pool's workers, once there is one. Ray itself would wait in silence."""
    import ray

    needed = "GPU" if pool.gpus else "CPU"

    def live_nodes() -> list[str]:
        alive = (node for node in ray.nodes() if node["Alive"])
        return [node["NodeID"] for node in alive if node["Resources"].get(needed) and node["Resources"].get("CPU")]

    if not live_nodes():
        _wait_for_first_node(pool, needed)
    return live_nodes()


def _wait_for_first_node(pool: Pool, needed: str) -> None:
    import ray

    say(f"Waiting for the first {needed} worker node to start")
    # The autoscaler starts a node only for a task that is waiting.
    task, started = ray.remote(num_cpus=1, num_gpus=pool.gpus)(lambda: None).remote(), time.monotonic()
    while not ray.wait([task], timeout=_HINT_SECONDS)[0]:
        warn(
            f"No {needed} worker node has come in {(time.monotonic() - started) / 60:.0f} minutes. Still waiting. "
            "`ray monitor CLUSTER.yaml` shows why. The usual causes are no quota or capacity for the instance type, "
            "a node that SSH cannot reach, and a set-up command that fails."
        )


def refuse_unusable_gpu(pool: Pool) -> None:
    """Ray counts a GPU whatever its driver, and a worker would then compute on its one CPU."""
    import ray

    if pool.gpus and ray.get(ray.remote(num_cpus=0, num_gpus=pool.gpus, max_calls=1)(_has_unusable_gpu).remote()):
        raise InputError(
            "A worker node has a GPU that torch cannot use, most likely because its NVIDIA driver is too old. "
            "Update the driver, or pass --gpus-per-worker 0 to work without GPUs."
        )


def _has_unusable_gpu() -> bool:
    return has_nvidia_driver() and not local_gpus()
