"""What can be checked of clusters without starting one."""

import os
import re
import shutil
import subprocess
import tomllib
import venv
import zipfile
from unittest import mock

import pytest
import torch
import yaml

from gp_models import InputError
from pipelines.compute import resources
from pipelines.compute.resources import Capacity, Node, Pool, Request, nodes_in_config
from tests.helpers import ROOT

AWS = yaml.safe_load((ROOT / "cluster.yaml").read_text())


@pytest.mark.parametrize("name", ["cluster.yaml", "docs/own-machines.yaml"])
def test_rays_validator_accepts_the_file(name):
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(yaml.safe_load((ROOT / name).read_text()))
    validate_config(config)
    assert config["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    # Ray adds its own set-up where a file names none.
    for role in ("head", "worker"):
        commands = " ".join(config[f"{role}_setup_commands"])
        assert f"cluster/install.sh {role}" in commands
        assert "ray-wheels" not in commands
    assert all((ROOT / source).exists() for source in config["file_mounts"].values())


def test_a_worker_installs_the_versions_that_the_head_has(tmp_path):
    """With the real pip, on a project whose one dependency has a new release after the head was set up."""

    def release(version):
        with zipfile.ZipFile(tmp_path / f"library-{version}-py3-none-any.whl", "w") as wheel:
            info = f"library-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: library\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")

    def set_up(role):
        venv.create(tmp_path / role)
        settings = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path), "PYTHONPATH": str(tmp_path / "tools")}
        settings["PATH"] = f"{tmp_path / role}/bin:{os.environ['PATH']}"
        subprocess.run(["bash", tmp_path / "cluster/install.sh", role], env=os.environ | settings, check=True)
        return [folder.name for folder in (tmp_path / role).glob("lib/*/site-packages/*.dist-info")]

    # Borrowed, since installing pip takes seconds.
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/pip").symlink_to(pytest.importorskip("pip").__path__[0])
    shutil.copytree(ROOT / "cluster", tmp_path / "cluster")
    (tmp_path / "pyproject.toml").write_text("[project]\ndependencies = ['library>=1']")
    release(1)
    assert set_up("head") == ["library-1.dist-info"]
    release(2)
    assert set_up("worker") == ["library-1.dist-info"]


def test_iam_actions_are_quoted():
    """Parsers of YAML 1.1 refuse a bare colon within brackets."""
    scalars = [
        token for token in yaml.scan((ROOT / "docs/aws-stack.yaml").read_text()) if isinstance(token, yaml.ScalarToken)
    ]
    actions = [token for token in scalars if re.match(r"(s3|ec2|iam|sts):", token.value)]
    assert len(actions) > 10
    assert [token.value for token in actions if token.plain] == []


@pytest.mark.parametrize(("is_usable", "gpus"), [(True, 2), (False, 0)])
def test_gpus_count_only_if_torch_can_use_their_driver(monkeypatch, is_usable, gpus):
    monkeypatch.setattr(resources, "has_nvidia_driver", lambda: True)
    with mock.patch.multiple(torch.cuda, device_count=lambda: 2, is_available=lambda: is_usable):
        assert resources.local_gpus.__wrapped__() == gpus


def test_the_images_have_the_projects_ray_and_python():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    ray = next(each for each in project["dependencies"] if each.startswith("ray")).split("==")[1].rstrip("*")
    python = project["requires-python"].split(",")[0].lstrip(">=").replace(".", "")
    for image in (AWS["docker"]["head_image"], AWS["docker"]["worker_image"]):
        assert image.startswith(f"rayproject/ray:{ray}")
        assert f"-py{python}-" in image


def test_a_job_uploads_all_the_code_and_nothing_else(tmp_path):
    from ray._private.runtime_env.packaging import create_package

    clone = tmp_path / "clone"
    for package in ("gp_models", "pipelines", "tune_spaces"):
        shutil.copytree(ROOT / package, clone / package, ignore=shutil.ignore_patterns("__pycache__", "py.typed"))
    code = {file.relative_to(clone).as_posix() for file in clone.rglob("*") if file.is_file()}
    shutil.copy(ROOT / ".rayignore", clone)
    for name in (".env", "credentials", "keys.py", "posts.csv", "my run/metrics.json", "pipelines/posts.csv"):
        (clone / name).parent.mkdir(exist_ok=True)
        (clone / name).write_text("private")
    create_package(str(clone), tmp_path / "upload.zip", include_gitignore=True)
    assert {name for name in zipfile.ZipFile(tmp_path / "upload.zip").namelist() if not name.endswith("/")} == code


@pytest.mark.parametrize(
    ("nodes", "jobs", "request_", "pool"),
    [
        ([Node(1, 0)], 10, Request(), Pool(1, 1, 0)),
        ([Node(8, 0)], 3, Request(), Pool(3, 3, 0)),
        ([Node(8, 0)], 10, Request(workers=2), Pool(2, 2, 0)),
        ([Node(8, 4)], 3, Request(), Pool(3, 3, 1)),
        ([Node(8, 4)], 6, Request(), Pool(6, 6, 0.5)),
        ([Node(16, 0), Node(1, 1)], 10, Request(), Pool(1, 1, 0.5)),
        ([Node(8, 1)], 10, Request(gpus_per_worker=0), Pool(8, 8, 0)),
        ([Node(8, 1)], 10, Request(gpus_per_worker=0.2), Pool(5, 5, 0.2)),
        ([Node(8, 1)], 10, Request(workers=5), Pool(5, 5, 0.2)),
    ],
)
def test_pools_follow_the_nodes(nodes, jobs, request_, pool):
    assert Capacity(tuple(nodes), may_change=False).pool(jobs, request_) == pool


def test_a_cluster_with_no_worker_yet_plans_for_its_gpus_and_starts_on_the_first():
    assert Capacity(tuple(nodes_in_config(AWS)), may_change=True).pool(30, Request()) == Pool(1, 8, 0.5)


@pytest.mark.parametrize(("node", "request_"), [(Node(0, 0), Request()), (Node(4, 0), Request(gpus_per_worker=0.5))])
def test_a_request_that_can_never_be_met_is_an_error(node, request_):
    with pytest.raises(InputError, match="can never start"):
        Capacity((node,), may_change=True).pool(10, request_)
