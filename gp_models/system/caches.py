"""Somewhere to cache, also where the home folder is read-only, as in many containers and batch jobs."""

import os
import sys
import tempfile
from pathlib import Path

import platformdirs

from gp_models.errors import InputError

# Left to themselves, these write to the home folder.
_SUBFOLDERS = {"GP_CACHE": "", "NUMBA_CACHE_DIR": "numba", "MPLCONFIGDIR": "matplotlib", "HF_XET_CACHE": "xet"}


def redirect_read_only_caches() -> None:
    """Through the environment, so that Ray's workers follow. What the user has set stays."""
    if can_write(os.path.expanduser("~")) and can_write(platformdirs.user_cache_dir()):
        return
    folder = writable_cache_folder()
    for variable, subfolder in _SUBFOLDERS.items():
        os.environ[variable] = os.environ.get(variable) or str(folder / subfolder)
    # The user's program may have imported numba, which reads its settings then.
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def can_write(folder: str | Path) -> bool:
    """Whether the folder can be written to, or made. Asking makes nothing."""
    path = Path(folder).absolute()
    nearest = next(candidate for candidate in (path, *path.parents) if os.path.exists(candidate))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def writable_cache_folder() -> Path:
    """On this machine, since libraries cannot cache on S3."""
    for folder in os.environ.get("GP_CACHE"), platformdirs.user_cache_dir("gender-profiler"):
        if folder and "://" not in folder and can_write(expanded := os.path.expanduser(folder)):
            return Path(expanded).absolute()
    try:
        return _private_temporary_folder()
    except OSError as error:
        raise InputError(
            f"Neither the home folder nor the temporary one can hold a cache: {error}. "
            "Set GP_CACHE to a folder that you can write to."
        ) from error


def _private_temporary_folder() -> Path:
    """The same in every run, so that code is compiled and weights are fetched only once."""
    # On Windows each user has a temporary folder of their own.
    is_shared = hasattr(os, "getuid")
    folder = Path(tempfile.gettempdir(), f"gender-profiler-cache-{os.getuid() if is_shared else 'user'}")
    folder.mkdir(mode=0o700, exist_ok=True)
    # numba runs the code that it finds there.
    if is_shared and ((status := folder.lstat()).st_uid != os.getuid() or status.st_mode & 0o077):
        raise PermissionError(f"{folder} is not yours alone")
    return folder
