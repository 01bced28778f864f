"""What is asked of photos and what comes back. Light to import: no network is loaded here."""

import base64
import os
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args

import numpy as np

from gp_models.errors import InputError
from gp_models.pretrained.photo_weights import CLIP, RETINAFACE, YUNET
from gp_models.pretrained.weights import Weights
from gp_models.system.files import as_path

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
    """`scene` is CLIP's embedding of the whole photo, as text, so that a result is plain JSON."""

    status: str = OK
    faces: list[Face] = field(default_factory=list)
    scene: str = ""

    @classmethod
    def of(cls, faces: list[Face], scene: np.ndarray) -> Self:
        return cls(OK, faces, base64.b64encode(scene.astype("<f2").tobytes()).decode())

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["status"], [Face(**face) for face in stored["faces"]], stored["scene"])

    @property
    def scene_vector(self) -> np.ndarray | None:
        return np.frombuffer(base64.b64decode(self.scene), "<f2") if self.scene else None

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
