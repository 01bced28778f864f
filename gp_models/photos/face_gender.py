"""A face's apparent gender, zero-shot: its CLIP embedding is compared with those of a few phrases."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file
from scipy.special import expit

from gp_models.photos.clip import SIDE

PROMPTS = {
    "female": ("a photo of a woman", "a photo of a girl", "a photo of a female person"),
    "male": ("a photo of a man", "a photo of a boy", "a photo of a male person"),
    "no face": (
        "a photo of a dog",
        "a photo of a cat",
        "a photo of an animal",
        "a photo of food",
        "a photo of an object",
    ),
}
# Written by `python -m gp_models.photos.make_prompts`, so that the text tower is not needed here.
PROMPT_VECTORS = Path(__file__).with_name("prompts.safetensors")
_CROP_FACTOR = 1.5
_CLIP_LOGIT_SCALE = 100


def crop_face(image: Image.Image, box: np.ndarray) -> np.ndarray:
    """A square around the box, with hair and chin. At the border it slides inwards, and is not padded."""
    centre, side = (box[:2] + box[2:]) / 2, min(_CROP_FACTOR * (box[2:] - box[:2]).max(), *image.size)
    left, top = np.clip(centre - side / 2, 0, np.subtract(image.size, side)).tolist()
    square = (left, top, min(left + side, image.width), min(top + side, image.height))
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, square))


def classify_faces(embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each crop shows a person at all, and the probability that they appear female."""
    female, male, other = (embeddings @ _prompt_vectors()[category].T for category in PROMPTS)
    is_face = np.maximum(female, male).max(axis=1) > other.max(axis=1)
    return is_face, expit(_CLIP_LOGIT_SCALE * (female - male).mean(axis=1))


@cache
def _prompt_vectors() -> dict[str, np.ndarray]:
    return load_file(PROMPT_VECTORS)
