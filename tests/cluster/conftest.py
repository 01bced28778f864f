import os
import secrets
import subprocess
from types import SimpleNamespace

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from tests.cluster.job import write_job_files


@pytest.fixture(scope="package", autouse=True)
def private_network(tmp_path_factory):
    """The settings of laptop mode, inside the namespaces that tests/cluster/run makes."""
    if not os.environ.get("GP_ISOLATED"):
        pytest.fail("Run these tests with `make test-cluster`.")
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    settings = {
        "HF_HUB_CACHE": HF_HUB_CACHE,
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    # Ray takes a node's address from its default route. This one leads to a bridge with nothing beyond it.
    for arguments in (
        "link add lan type bridge",
        "addr add 10.77.0.1/24 dev lan",
        "link set lan up",
        "route add default dev lan",
    ):
        subprocess.run(["ip", *arguments.split()], check=True)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (settings | {"HOME": str(home), "RAY_AUTH_TOKEN": secrets.token_hex(32)}).items():
            patch.setenv(name, value)
        yield SimpleNamespace(settings=settings, home=home)


@pytest.fixture(scope="package")
def job(tmp_path_factory):
    return write_job_files(tmp_path_factory.mktemp("job"))
