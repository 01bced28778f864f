"""Ray's real autoscaler, with pretend GPUs on nodes that do not exist until there is work."""

import os
import subprocess

import pytest
from ray.cluster_utils import AutoscalingCluster
from ray.util.state import list_actors, list_nodes

from tests.cluster.job import STAGES, checked_predictions
from tests.helpers import command

pytestmark = pytest.mark.cluster


def test_work_waits_for_the_gpu_nodes_and_runs_only_there(job, tmp_path):
    gpu_nodes = {"resources": {"CPU": 1, "GPU": 1}, "node_config": {}, "min_workers": 0, "max_workers": 2}
    cluster = AutoscalingCluster({"CPU": 2}, {"gpu": gpu_nodes}, autoscaler_v2=True, idle_timeout_minutes=5)
    cluster.start()
    try:
        arguments = command(*job.arguments(tmp_path / "run"), "--address", "auto")
        subprocess.run(arguments, env=os.environ | {"GP_CACHE": str(tmp_path / "cache")}, check=True, timeout=400)
        has_gpu = {node.node_id: "GPU" in node.resources_total for node in list_nodes()}
        for name in STAGES.values():
            placed = [has_gpu[each.node_id] for each in list_actors() if name in each.class_name and each.node_id]
            assert placed
            assert all(placed), name
    finally:
        cluster.shutdown()
    checked_predictions(tmp_path / "run")
