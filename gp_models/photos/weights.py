"""Finding pretrained weights: in the user's folder, or else from their publisher."""

import contextlib
import os
import sys
from dataclasses import dataclass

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


CLIP = Weights(
    "open_clip_model.safetensors",
    "OpenAI CLIP ViT-B/32: its model card limits it to research",
    "timm/vit_base_patch32_clip_224.openai",
    "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31",
    "leave photos out with --no-photos",
)
YUNET = Weights(
    "face_detection_yunet_2023mar.onnx",
    "OpenCV YuNet: MIT",
    "opencv/face_detection_yunet",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "choose --detector retinaface, or --detector haar, which needs no download but finds fewer faces",
)
RETINAFACE = Weights(
    "retinaface.pth",
    "RetinaFace, from the retina-face package: non-commercial research",
    otherwise="choose --detector yunet, or --detector haar, which needs no download but finds fewer faces",
)


def weights_folder(folder: PathLike | None) -> str | None:
    if folder and not as_path(folder).is_dir():
        raise InputError(f"There is no folder {folder}. --weights takes a folder that holds the weights' files.")
    chosen = folder or os.environ.get("GP_WEIGHTS")
    return str(as_path(chosen)) if chosen and as_path(chosen).is_dir() else None


def locate(weights: Weights, folder: PathLike | None = None) -> str:
    """A local file that holds these weights. It goes to the network only if there is none yet."""
    chosen = weights_folder(folder)
    if chosen and (given := as_path(chosen) / weights.file).is_file():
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
                f"Could not download {weights.file} from {source} ({type(error).__name__}). Put that file in "
                f"a folder and pass --weights FOLDER (or set GP_WEIGHTS), or {weights.otherwise}."
            ) from error
    if weights.sha256 and content_hash(path) != weights.sha256:
        raise InputError(f"{path} is not the published {weights.file}: its SHA-256 differs. Fetch it again.")
    return path.path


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
