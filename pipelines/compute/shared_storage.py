"""Refusing, before any work, paths that a cluster's workers cannot see."""

import uuid
from collections.abc import Iterable

from upath import UPath

from gp_models.errors import InputError
from gp_models.system.files import as_path, is_local, write_atomically
from pipelines.compute.ray_internals import is_in_job_upload
from pipelines.compute.resources import Pool
from pipelines.compute.worker_nodes import refuse_unusable_gpu, wait_for_worker_nodes

_FIX = "Use an s3:// address that every node may access, or a folder mounted at the same path on every node."


def refuse_job_folder(output: UPath) -> None:
    if is_local(output) and is_in_job_upload(output.parts):
        raise InputError(
            f"{output} lies in the job's temporary copy of --working-dir, which Ray deletes after the job. {_FIX}"
        )


def check_workers_see(pool: Pool, inputs: Iterable[str] = (), work: UPath | None = None) -> None:
    """Look at `inputs`, and at a fresh file in `work`, from every node that runs workers, and try a GPU there."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    paths = {path: path for path in inputs}
    if work is not None:
        # A folder of the same name on another node's own disk does not hold this file.
        probe = work / f"probe-{uuid.uuid4().hex}"
        write_atomically(probe, "")
        paths[str(probe)] = str(work.parents[1])
    look = ray.remote(_first_unseen)
    looks = [
        look.options(num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True))
        for node in wait_for_worker_nodes(pool)
    ]
    for unseen in filter(None, ray.get([task.remote(list(paths)) for task in looks])):
        raise InputError(f"A worker node cannot see {paths[unseen]}. {_FIX}")
    refuse_unusable_gpu(pool)


def _first_unseen(paths: list[str]) -> str | None:
    for path in paths:
        try:
            if not as_path(path).exists():
                return path
        except Exception:
            # Missing credentials raise errors of the storage library's own.
            return path
    return None
