"""Finding pretrained weights: in the user's folder, or else from their publisher."""

import contextlib
import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gp_models.errors import InputError
from gp_models.system.caches import can_write, writable_cache_folder
from gp_models.system.files import PathLike, as_path, cache_folder, content_hash, is_local, write_atomically


@dataclass(frozen=True)
class Weights:
    """A published file. Without a `repository` on the model hub, it is `retina-face`'s own download.

    `revision` is the repository's commit, without which an edit there would fail the check of `sha256`.
    """

    file: str
    licence: str
    repository: str | None = None
    sha256: str | None = None
    otherwise: str = ""
    subfolder: str = ""
    revision: str | None = None

    @property
    def place(self) -> str:
        """Within the user's folder of weights."""
        return f"{self.subfolder}/{self.file}".lstrip("/")


def weights_folder(folder: PathLike | None) -> str | None:
    if folder and not as_path(folder).is_dir():
        raise InputError(f"There is no folder {folder}. `weights=` takes a folder that holds the weights' files.")
    chosen = folder or os.environ.get("GP_WEIGHTS")
    return str(as_path(chosen)) if chosen and as_path(chosen).is_dir() else None


def locate(weights: Weights, folder: PathLike | None = None) -> str:
    """A local file that holds these weights. It goes to the network only if there is none yet."""
    chosen = weights_folder(folder)
    if chosen and (given := as_path(chosen) / weights.place).is_file():
        path = given
        if not is_local(given):
            path = as_path(cache_folder() / "weights" / given.fs.ukey(given.path) / weights.file)
            if not path.exists():
                write_atomically(path, given.read_bytes())
    else:
        try:
            path = as_path(_download(weights))
        except Exception as error:
            version = f"/tree/{weights.revision}" if weights.revision else ""
            source = f"huggingface.co/{weights.repository}{version}" if weights.repository else "retina-face's releases"
            raise InputError(
                f"Could not download {weights.file} from {source} ({type(error).__name__}). Save that file "
                f"as FOLDER/{weights.place} and pass FOLDER as `weights=` (or set GP_WEIGHTS), or {weights.otherwise}."
            ) from error
    if weights.sha256 and weights_hash(path.path) != weights.sha256:
        raise InputError(f"{path} is not the published {weights.file}: its SHA-256 differs. Fetch it again.")
    return path.path


def weights_hash(file: str) -> str:
    status = os.stat(file)
    return _hash_of_version(file, status.st_size, status.st_mtime_ns)


@cache
def _hash_of_version(file: str, size: int, changed: int) -> str:
    return content_hash(as_path(file))


def _download(weights: Weights) -> str:
    if weights.repository is None:
        return _from_retina_face(weights.file)
    return _from_hub(weights.repository, weights.file, weights.revision)


def _from_retina_face(file: str) -> str:
    from retinaface.commons.weight_utils import download_weights_if_necessary
    from retinaface.model.retinaface_pth_model import WEIGHTS_URLS

    usual_folder = Path.home() / ".deepface/weights"
    if not (can_write(usual_folder) or (usual_folder / file).is_file()):
        os.environ.setdefault("DEEPFACE_HOME", str(writable_cache_folder()))
    # The package logs to standard output, which is kept for results.
    with contextlib.redirect_stdout(sys.stderr):
        return download_weights_if_necessary(file, WEIGHTS_URLS)


def _from_hub(repository: str, file: str, revision: str | None) -> str:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    # A read-only cache may hold the file already, as in a container's image.
    usual_folder = constants.HF_HUB_CACHE
    download_folder = usual_folder if can_write(usual_folder) else str(writable_cache_folder() / "hub")
    for folder in usual_folder, download_folder:
        if isinstance(cached := try_to_load_from_cache(repository, file, folder, revision), str):
            return cached
    return hf_hub_download(repository, file, revision=revision, cache_dir=download_folder)
