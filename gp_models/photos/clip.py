"""CLIP's image tower."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image, ImageOps
from torch.nn import functional as F

from gp_models.system.devices import exact_inference, inference_dtype
from gp_models.system.files import batched

SIDE = 224
# The name without "quickgelu" loads the same weights cleanly, and gives wrong embeddings.
_ARCHITECTURE = "vit_base_patch32_clip_quickgelu_224.openai"
_BATCH = {"cpu": 8, "cuda": 256}


def load_tower(weights: str | None) -> Any:
    """The tower with the weights in this file, or with random ones."""
    if weights is None:
        return timm.create_model(_ARCHITECTURE)
    overlay = {"file": weights}
    return timm.create_model(_ARCHITECTURE, pretrained=True, pretrained_cfg_overlay=overlay, weight_init="skip")


def central_square(image: Image.Image) -> np.ndarray:
    """A whole photo as CLIP saw them in training."""
    return np.asarray(ImageOps.fit(image, (SIDE, SIDE), Image.Resampling.BICUBIC))


class ImageEncoder:
    def __init__(self, tower: Any, device: torch.device, dtype: torch.dtype | None = None) -> None:
        self.device, self._dtype = device, dtype or inference_dtype(device)
        self._tower = tower.eval().to(device, self._dtype)
        self._mean, self._std = (
            255 * torch.tensor(tower.pretrained_cfg[name], device=device) for name in ("mean", "std")
        )

    @exact_inference()
    def embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """Unit vectors of RGB squares of `SIDE` pixels."""
        vectors = [torch.empty(0, self._tower.num_classes)]
        for batch in batched(images, size := _BATCH[self.device.type]):
            # bf16 rounds differently in batches of different sizes, and a photo must not depend on its neighbours.
            filling = batch[:1] * (size - len(batch)) * (self._dtype == torch.bfloat16)
            pixels = (torch.from_numpy(np.stack(batch + filling)).to(self.device) - self._mean) / self._std
            embedded = self._tower(pixels.permute(0, 3, 1, 2).to(self._dtype))[: len(batch)]
            vectors.append(F.normalize(embedded.float()).cpu())
        return torch.cat(vectors).numpy()
