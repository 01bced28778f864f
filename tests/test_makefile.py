"""What `make` does before it installs anything."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="no make")

ROOT = Path(__file__).parents[1]
SUPPORTED = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])


@pytest.fixture
def make(tmp_path):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    return lambda *arguments: subprocess.run(["make", *arguments], cwd=tmp_path, capture_output=True, text=True)


def pretend_python(file, minor, system="linux", machine="x86_64"):
    """It runs `-c` as that version would. As `-m venv`, it only notes its arguments."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        f"""#!{sys.executable}
import os, platform, sys
if sys.argv[1] == "-c":
    sys.version_info, sys.platform, platform.machine = (3, {minor}, 0), {system!r}, lambda: {machine!r}
    exec(sys.argv[2])
else:
    os.makedirs(".venv", exist_ok=True)
    open(".venv/made-with", "w").write(" ".join(sys.argv[1:]))
"""
    )
    file.chmod(0o755)
    return file


@pytest.mark.parametrize("minor", range(10, 16))
def test_make_takes_the_pythons_that_the_project_declares(make, tmp_path, minor):
    done = make(".venv/checked", f"PYTHON={pretend_python(tmp_path / 'python', minor)}")
    is_supported = f"3.{minor}" in SUPPORTED
    assert (done.returncode == 0, (tmp_path / ".venv").exists()) == (is_supported, is_supported)
    assert ("make demo PYTHON=" in done.stderr) != is_supported


@pytest.mark.parametrize(("machine", "works"), [("x86_64", False), ("arm64", True)])
def test_an_intel_mac_is_refused(make, tmp_path, machine, works):
    done = make(".venv/checked", f"PYTHON={pretend_python(tmp_path / 'python', 12, 'darwin', machine)}")
    assert (done.returncode == 0) == works


@pytest.mark.parametrize(("minor", "is_replaced"), [(9, True), (11, False)])
def test_an_environment_is_replaced_only_if_its_python_is_too_old(make, tmp_path, minor, is_replaced):
    pretend_python(tmp_path / ".venv/bin/python", minor)
    assert make(".venv/checked", f"PYTHON={pretend_python(tmp_path / 'python', 12)}").returncode == 0
    made = [file.read_text() for file in tmp_path.glob(".venv/made-with")]
    assert made == ["-m venv --clear .venv"] * is_replaced


def test_the_demo_installs_no_development_tool(make):
    assert "[dev]" in make("--dry-run", "test").stdout
    assert "[dev]" not in make("--dry-run", "demo").stdout
