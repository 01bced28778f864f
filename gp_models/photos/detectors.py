"""OpenCV's face detectors. A detector takes RGB arrays, and gives rows of x1, y1, x2, y2 and score."""

import os
from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np


class Detector(Protocol):
    def detect(self, images: Sequence[np.ndarray]) -> list[np.ndarray]: ...


class YuNet:
    def __init__(self, weights: str, threshold: float) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        # From a buffer, because OpenCV cannot open every path that Python can.
        model, no_config = np.fromfile(weights, np.uint8), np.empty(0, np.uint8)
        self._network = cv2.FaceDetectorYN.create("onnx", model, no_config, (320, 320), threshold)

    def detect(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self._detect_one(image) for image in images]

    def _detect_one(self, image: np.ndarray) -> np.ndarray:
        self._network.setInputSize((image.shape[1], image.shape[0]))
        _, faces = self._network.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        return np.empty((0, 5)) if faces is None else _to_corners(faces[:, :4], faces[:, -1])


class Haar:
    """A cascade gives no probabilities, so every face scores 1."""

    def __init__(self) -> None:
        file = os.path.join(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml")  # type: ignore[attr-defined]
        self._cascade = cv2.CascadeClassifier(file)

    def detect(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self._detect_one(image) for image in images]

    def _detect_one(self, image: np.ndarray) -> np.ndarray:
        found = self._cascade.detectMultiScale(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 1.1, 3)
        # OpenCV's threads report boxes in any order.
        boxes = np.unique(np.reshape(found, (-1, 4)), axis=0)
        return _to_corners(boxes, np.ones(len(boxes)))


def _to_corners(boxes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.column_stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:], scores])
