"""Ray Data: a pool of actors, each of which loads a pretrained model once and takes batches of rows."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from pipelines.compute.resources import Pool
from pipelines.compute.worker_nodes import wait_for_worker_nodes
from pipelines.errors import RunFailed


def map_on_actors(
    stage: str, worker: type, arguments: tuple[Any, ...], rows: list[dict[str, str]], batch_size: int, pool: Pool
) -> Iterator[Mapping[str, Any]]:
    """The batches of `worker(*arguments)(batch)`, as they finish."""
    import ray.data

    wait_for_worker_nodes(pool)
    dataset = ray.data.from_items(rows, override_num_blocks=math.ceil(len(rows) / batch_size)).map_batches(
        worker,
        fn_constructor_args=arguments,
        compute=ray.data.ActorPoolStrategy(min_size=pool.fewest, max_size=pool.most),
        batch_size=batch_size,
        num_cpus=1,
        num_gpus=pool.gpus,
    )
    try:
        yield from dataset.iter_batches(batch_size=None, prefetch_batches=0)
    except ray.exceptions.RayError as error:
        raise RunFailed.during(stage, error) from error
