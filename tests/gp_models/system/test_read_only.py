"""An installation and a home folder that cannot be written to."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's cache folders")

USE_EVERY_CACHE = """
import numba, pyarrow
from gp_models.system.files import cache_folder, write_atomically
from gp_models.core.keys import string_keys
import matplotlib

string_keys(pyarrow.array(["rain"], pyarrow.large_string()))
write_atomically(cache_folder() / "result", "")
print(matplotlib.get_cachedir())
"""


@pytest.fixture
def use_every_cache(tmp_path):
    """Permissions do not hold root back, so files stand where the folders would have to be made."""
    package = ROOT / "gp_models"
    shutil.copytree(package, tmp_path / "gp_models", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "gp_models/core/__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "tmp").mkdir()
    environment = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "tmp")}

    def run(**settings):
        arguments = [sys.executable, "-c", USE_EVERY_CACHE]
        return subprocess.run(arguments, cwd=tmp_path, env=environment | settings, capture_output=True, text=True)

    return run


def test_caches_go_to_a_private_temporary_folder_in_silence(use_every_cache, tmp_path):
    done = use_every_cache()
    assert (done.returncode, done.stderr) == (0, "")
    (folder,) = (tmp_path / "tmp").iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert list(folder.glob("numba/*/keys.*"))
    assert (folder / "result").exists()
    assert Path(done.stdout.strip()).parent == folder


def test_a_temporary_folder_that_others_can_write_to_is_refused_and_gp_cache_is_the_way_out(use_every_cache, tmp_path):
    (planted := tmp_path / f"tmp/gender-profiler-cache-{os.getuid()}").mkdir()
    planted.chmod(0o777)
    assert "is not yours alone. Set GP_CACHE" in use_every_cache().stderr
    assert use_every_cache(GP_CACHE=str(tmp_path / "mine")).returncode == 0
    assert {path.name for path in (tmp_path / "mine").iterdir()} == {"numba", "matplotlib", "result"}
    assert not list(planted.iterdir())
