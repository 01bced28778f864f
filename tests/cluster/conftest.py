from types import SimpleNamespace

import pytest

from tests.cluster import nodes
from tests.cluster.job import write_job_files


@pytest.fixture(scope="package", autouse=True)
def private_network(tmp_path_factory):
    with nodes.private_network(home := tmp_path_factory.mktemp("home")):
        yield SimpleNamespace(settings=nodes.OFFLINE, home=home)


@pytest.fixture(scope="package")
def job(tmp_path_factory):
    return write_job_files(tmp_path_factory.mktemp("job"))


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with nodes.s3_server(tmp_path_factory.mktemp("s3")) as store:
        yield store
