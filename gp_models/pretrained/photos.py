"""The photo networks' weights and settings, and their result for a photo."""

import os
from dataclasses import dataclass, field
from typing import Literal, Self, get_args

import numpy as np

from gp_models.errors import InputError
from gp_models.pretrained.weights import Weights
from gp_models.system.files import as_path

CLIP = Weights(
    "open_clip_model.safetensors",
    "OpenAI CLIP ViT-B/32: its model card limits it to research",
    "timm/vit_base_patch32_clip_224.openai",
    "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31",
    "leave photos out with `no_photos=`",
    revision="a6f597a30f7b82c51704746581f9a4e41421e878",
)
YUNET = Weights(
    "face_detection_yunet_2023mar.onnx",
    "OpenCV YuNet: MIT",
    "opencv/face_detection_yunet",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "choose `detector=` retinaface, or haar, which needs no download but finds fewer faces",
)
RETINAFACE = Weights(
    "retinaface.pth",
    "RetinaFace, from the retina-face package: non-commercial research",
    otherwise="choose `detector=` yunet, or haar, which needs no download but finds fewer faces",
)

OK = "ok"
MAX_BYTES = 200_000_000
SCENE_SIZE = 512
DetectorName = Literal["retinaface", "yunet", "haar"]
_DETECTOR_WEIGHTS = {"retinaface": RETINAFACE, "yunet": YUNET}
_THRESHOLDS = {"retinaface": 0.9, "yunet": 0.7, "haar": 0.0}


@dataclass(frozen=True)
class PhotoSettings:
    """Everything besides its content that a photo's result depends on. Lengths are pixels."""

    detector: str
    threshold: float
    long_side: int = 640
    # CLIP's guess at a smaller face is poor, and costs as much as at a large one.
    min_face: int = 16

    @classmethod
    def for_detector(cls, detector: str) -> Self:
        if detector not in get_args(DetectorName):
            raise InputError(f"There is no detector {detector!r}. Choose retinaface, yunet or haar.")
        return cls(detector, _THRESHOLDS[detector])

    @classmethod
    def default(cls, has_gpu: bool) -> Self:
        return cls.for_detector("retinaface" if has_gpu else "yunet")

    @property
    def detector_weights(self) -> Weights | None:
        return _DETECTOR_WEIGHTS.get(self.detector)

    @property
    def weights(self) -> list[Weights]:
        return [weights for weights in (self.detector_weights, CLIP) if weights]


@dataclass(frozen=True)
class Face:
    """`box` is x1, y1, x2, y2 in the upright photo. `score` is the detector's."""

    box: list[float]
    score: float
    p_female: float


@dataclass(frozen=True)
class PhotoResult:
    """`scene` is CLIP's embedding of the whole photo, as 16-bit floats."""

    status: str = OK
    faces: list[Face] = field(default_factory=list)
    scene: bytes = b""

    @classmethod
    def of(cls, faces: list[Face], scene: np.ndarray) -> Self:
        return cls(OK, faces, scene.astype("<f2").tobytes())

    @property
    def scene_vector(self) -> np.ndarray:
        return np.frombuffer(self.scene, "<f2")

    @property
    def female(self) -> int:
        return sum(face.p_female > 0.5 for face in self.faces)

    @property
    def male(self) -> int:
        return len(self.faces) - self.female


def read_photo(path: str) -> bytes | PhotoResult:
    """The file's content, or the result of a photo whose content cannot be had."""
    try:
        with as_path(path).open("rb") as file:
            if file.seek(0, os.SEEK_END) > MAX_BYTES:
                return PhotoResult(f"more than {MAX_BYTES // 1_000_000} MB")
            file.seek(0)
            return file.read()
    except OSError as error:
        return PhotoResult(f"unreadable: {error.strerror or type(error).__name__}")
