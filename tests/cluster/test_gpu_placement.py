"""Ray's real autoscaler, with pretend GPUs on nodes that do not exist until there is work."""

import os
import subprocess

import pytest
import yaml
from ray.util.state import list_actors, list_nodes

from tests.cluster.job import STAGES, checked_predictions
from tests.helpers import command

pytestmark = pytest.mark.cluster


CONFIG = {
    "cluster_name": "pretend",
    "max_workers": 2,
    "idle_timeout_minutes": 5,
    "upscaling_speed": 1,
    "provider": {
        "type": "fake_multinode",
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
    },
    "head_node_type": "ray.head.default",
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 2}, "node_config": {}, "max_workers": 0},
        "gpu": {"resources": {"CPU": 1, "GPU": 1}, "node_config": {}, "min_workers": 0, "max_workers": 2},
    },
    "auth": {},
    "file_mounts": {},
    "cluster_synced_files": [],
    "file_mounts_sync_continuously": False,
    **{
        f"{kind}_commands": []
        for kind in ("initialization", "setup", "head_setup", "worker_setup", "head_start_ray", "worker_start_ray")
    },
}


@pytest.fixture
def autoscaling_cluster(tmp_path):
    (tmp_path / "cluster.yaml").write_text(yaml.safe_dump(CONFIG))
    start = ["ray", "start", "--head", "--num-cpus=2", f"--autoscaling-config={tmp_path}/cluster.yaml"]
    subprocess.run(start, env=os.environ | {"RAY_FAKE_CLUSTER": "1", "AUTOSCALER_UPDATE_INTERVAL_S": "1"}, check=True)
    yield
    # Safe here: these tests have a process namespace of their own.
    subprocess.run(["ray", "stop", "--force"], check=True)


def test_work_waits_for_the_gpu_nodes_and_runs_only_there(autoscaling_cluster, job, tmp_path):
    assert len(list_nodes()) == 1
    arguments = command(*job.arguments(tmp_path / "run"), "--address", "auto")
    subprocess.run(arguments, env=os.environ | {"GP_CACHE": str(tmp_path / "cache")}, check=True, timeout=200)
    has_gpu = {node.node_id: "GPU" in node.resources_total for node in list_nodes()}
    for name in STAGES.values():
        placed = [has_gpu[each.node_id] for each in list_actors() if name in each.class_name and each.node_id]
        assert placed
        assert all(placed), name
    checked_predictions(tmp_path / "run")
