"""Photo analysis: decode, detect, embed, classify. Face crops and their embeddings are never written to disk."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from gp_models.photos.clip import ImageEncoder, central_square, load_tower
from gp_models.photos.decode import BadPhoto, Photo, decode, shrink
from gp_models.photos.detectors import Detector, Haar, YuNet
from gp_models.photos.face_gender import classify_faces, crop_face
from gp_models.pretrained.photos import CLIP, RETINAFACE, YUNET, Face, PhotoResult, PhotoSettings
from gp_models.pretrained.weights import locate
from gp_models.system.devices import best_device
from gp_models.system.files import PathLike


def load_detector(settings: PhotoSettings, weights: PathLike | None, device: torch.device) -> Detector:
    # OpenCV would otherwise take every core, whatever share this worker has.
    cv2.setNumThreads(torch.get_num_threads())
    if settings.detector == "retinaface":
        from gp_models.photos.retina import RetinaDetector

        return RetinaDetector(locate(RETINAFACE, weights), settings.threshold, device)
    return YuNet(locate(YUNET, weights), settings.threshold) if settings.detector == "yunet" else Haar()


class PhotoAnalyzer:
    def __init__(self, settings: PhotoSettings, detector: Detector, encoder: ImageEncoder) -> None:
        self._settings, self._detector, self._encoder = settings, detector, encoder

    @classmethod
    def load(cls, settings: PhotoSettings, weights: PathLike | None = None) -> "PhotoAnalyzer":
        device = best_device()
        detector = load_detector(settings, weights, device)
        return cls(settings, detector, ImageEncoder(load_tower(locate(CLIP, weights)), device))

    def analyze(self, contents: Sequence[bytes | PhotoResult]) -> list[PhotoResult]:
        """One result for each thing that `read_photo` gave, good or bad."""
        photos, results = {}, {}
        for index, content in enumerate(contents):
            if isinstance(content, PhotoResult):
                results[index] = content
                continue
            try:
                # Faces are cropped from more pixels than the detector sees.
                photos[index] = decode(content, 2 * self._settings.long_side)
            except BadPhoto as problem:
                results[index] = PhotoResult(str(problem))
        results.update(zip(photos, self._analyze_decoded(list(photos.values())), strict=True))
        return [results[index] for index in range(len(contents))]

    def _analyze_decoded(self, photos: list[Photo]) -> list[PhotoResult]:
        detections = self._detect(photos)
        crops = [
            [*(crop_face(photo.image, row[:4]) for row in rows), central_square(photo.image)]
            for photo, rows in zip(photos, detections, strict=True)
        ]
        results = []
        for photo, rows, embeddings in zip(photos, detections, self._embed(crops), strict=True):
            faces = [
                Face((row[:4] * photo.scale).round(1).tolist(), round(row[4].item(), 4), round(female.item(), 4))
                for row, is_face, female in zip(rows, *classify_faces(embeddings[:-1]), strict=True)
                if is_face
            ]
            results.append(PhotoResult.of(faces, embeddings[-1]))
        return results

    def _detect(self, photos: list[Photo]) -> list[np.ndarray]:
        """Boxes in the decoded images, clipped to them, without the tiny ones."""
        small = [shrink(photo.image, self._settings.long_side) for photo in photos]
        detections = []
        for photo, pixels, rows in zip(photos, small, self._detector.detect(small), strict=True):
            scale = max(photo.image.size) / max(pixels.shape[:2])
            boxes = np.clip(rows[:, :4].astype(float) * scale, 0, photo.image.size * 2)
            large = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) >= self._settings.min_face * scale
            detections.append(np.column_stack([boxes, rows[:, 4]])[large])
        return detections

    def _embed(self, crops: list[list[np.ndarray]]) -> list[np.ndarray]:
        embeddings = self._encoder.embed([crop for photo_crops in crops for crop in photo_crops])
        return np.split(embeddings, np.cumsum([len(photo_crops) for photo_crops in crops], dtype=int))[:-1]
