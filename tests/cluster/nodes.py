"""A cluster as on AWS, on this machine: a head without CPUs, two worker nodes and a real S3 server."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
from unittest import mock

import psutil
import s3fs
from huggingface_hub.constants import HF_HUB_CACHE
from ray.cluster_utils import Cluster

from tests.helpers import ROOT, wait_until

OFFLINE = {
    "HF_HUB_CACHE": HF_HUB_CACHE,
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@contextlib.contextmanager
def private_network(home):
    """The settings of laptop mode, inside the namespaces that tests/cluster/isolated makes."""
    assert os.environ.get("GP_ISOLATED"), "Run this through tests/cluster/isolated, as `make test-cluster` does."
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    # Ray takes a node's address from its default route. This one leads to a bridge with nothing beyond it.
    for arguments in (
        "link add lan type bridge",
        "addr add 10.77.0.1/24 dev lan",
        "link set lan up",
        "route add default dev lan",
    ):
        subprocess.run(["ip", *arguments.split()], check=True)
    with mock.patch.dict(os.environ, OFFLINE | {"HOME": str(home), "RAY_AUTH_TOKEN": secrets.token_hex(32)}):
        yield


@contextlib.contextmanager
def s3_server(folder):
    """SeaweedFS, with the bucket `study`."""
    user = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test"}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    arguments = f"weed server -ip=127.0.0.1 -dir={folder} -s3 -s3.config={folder}/users.json -volume.max=50"
    settings = {"AWS_ENDPOINT_URL": "http://127.0.0.1:8333", "GP_CACHE": "s3://study/cache"}
    settings |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    with (
        subprocess.Popen(arguments.split(), stderr=subprocess.DEVNULL) as server,
        mock.patch.dict(os.environ, settings),
    ):
        store = s3fs.S3FileSystem(use_listings_cache=False)

        def has_bucket():
            with contextlib.suppress(Exception):
                store.mkdirs("study", exist_ok=True)
                store.pipe("study/ready", bytes(1_000_000))
                return True

        try:
            wait_until(has_bucket, 90)
            yield store
        finally:
            server.kill()


@contextlib.contextmanager
def head_and_two_nodes():
    # Ray's sockets lie in this folder, so its path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        cluster = Cluster(True, head_node_args={"num_cpus": 0, "include_dashboard": True, "temp_dir": folder})
        try:
            for _ in range(2):
                _add_node(cluster)
            yield cluster
        finally:
            cluster.shutdown()


def _add_node(cluster):
    # In the head's own folder, it would unpack a job's code again under the running driver.
    cluster.add_node(num_cpus=1, temp_dir=tempfile.mkdtemp(dir=cluster.head_node.get_temp_dir_path()))


def submit(cluster, *python_arguments):
    """`ray job submit`, which follows the job and ends with its status."""
    address = f"http://{cluster.head_node.webui_url}"
    options = ["--address", address, "--working-dir", ROOT, "--", sys.executable, *python_arguments]
    return subprocess.Popen(["ray", "job", "submit", *map(str, options)])


def raylet(node):
    return psutil.Process(node.all_processes["raylet"][0].process.pid)


def titled(processes, title):
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if title in " ".join(process.cmdline()):
                yield process


def job_driver(cluster):
    children = raylet(cluster.head_node).children(recursive=True)
    return next((each for each in titled(children, "pipelines") if each.name().startswith("python")), None)


def kill_node_of(cluster, worker):
    """Another takes its place."""
    cluster.remove_node(next(node for node in cluster.worker_nodes if raylet(node) in worker.parents()), False)
    _add_node(cluster)
