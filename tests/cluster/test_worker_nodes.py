"""A head whose worker node is late, and then has a GPU that torch cannot use."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import ray
from ray.cluster_utils import Cluster

from gp_models import InputError
from pipelines.compute import worker_nodes
from pipelines.compute.resources import Pool
from pipelines.compute.shared_storage import check_workers_see
from tests.helpers import wait_until

pytestmark = pytest.mark.cluster


@pytest.fixture
def cluster():
    cluster = Cluster(initialize_head=True, connect=True, head_node_args={"num_cpus": 0})
    yield cluster
    ray.shutdown()
    cluster.shutdown()


def test_a_long_wait_gives_a_hint_and_a_gpu_with_a_useless_driver_is_refused(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr(worker_nodes, "_HINT_SECONDS", 1)
    monkeypatch.setattr(worker_nodes, "warn", (hints := []).append)
    # Some other library under the driver's name: it loads, and is of no use to torch.
    library = next(word for word in Path("/proc/self/maps").read_text().split() if "/libm.so" in word)
    os.symlink(library, tmp_path / "libcuda.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))

    with ThreadPoolExecutor() as threads:
        checking = threads.submit(check_workers_see, Pool(1, 1, gpus=0.5))
        try:
            wait_until(lambda: len(hints) > 1, 30)
        finally:
            cluster.add_node(num_cpus=1, num_gpus=1)
        with pytest.raises(InputError, match="driver is too old"):
            checking.result(timeout=120)
    assert "No GPU worker node has come" in hints[0]
    check_workers_see(Pool(1, 1, gpus=0))
