"""Finding pretrained weights: in the user's folder, or else from their publisher."""

import contextlib
import os
import sys
from dataclasses import dataclass
from functools import cache

from gp_models.errors import InputError
from gp_models.files import PathLike, as_path, cache_folder, content_hash, is_local, write_atomically


@dataclass(frozen=True)
class Weights:
    """A published file. Without a `repository` on the model hub, it is `retina-face`'s own download."""

    file: str
    licence: str
    repository: str | None = None
    sha256: str | None = None
    otherwise: str = ""
    subfolder: str = ""

    @property
    def place(self) -> str:
        """Within the user's folder of weights."""
        return f"{self.subfolder}/{self.file}".lstrip("/")


def weights_folder(folder: PathLike | None) -> str | None:
    if folder and not as_path(folder).is_dir():
        raise InputError(f"There is no folder {folder}. --weights takes a folder that holds the weights' files.")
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
            source = f"huggingface.co/{weights.repository}" if weights.repository else "retina-face's releases"
            raise InputError(
                f"Could not download {weights.file} from {source} ({type(error).__name__}). Save that file "
                f"as FOLDER/{weights.place} and pass --weights FOLDER (or set GP_WEIGHTS), or {weights.otherwise}."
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
        from retinaface.commons.weight_utils import download_weights_if_necessary
        from retinaface.model.retinaface_pth_model import WEIGHTS_URLS

        # The package logs to standard output, which is kept for results.
        with contextlib.redirect_stdout(sys.stderr):
            return download_weights_if_necessary(weights.file, WEIGHTS_URLS)

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(weights.repository, weights.file)
    return cached if isinstance(cached, str) else hf_hub_download(weights.repository, weights.file)
