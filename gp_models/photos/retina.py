"""The `retina-face` package's network in our own loop: batched, on any device, at the size it is given."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from retinaface.model.retinaface_pth_model import RetinaFace
from torch import Tensor, nn
from torchvision.ops import nms

from gp_models.errors import InputError
from gp_models.system.devices import exact_inference, inference_dtype
from gp_models.system.files import batched

# The sides of the two square anchors at each stride, in the order of the network's outputs.
_ANCHORS = {32: (512, 256), 16: (128, 64), 8: (32, 16)}
_ANCHOR_CENTRE = 7.5
_OVERLAP = 0.4
_GPU_BATCH = 16


class RetinaDetector:
    def __init__(self, weights: str, threshold: float, device: torch.device, dtype: torch.dtype | None = None) -> None:
        self._threshold, self._device, self._dtype = threshold, device, dtype or inference_dtype(device)
        with torch.device("meta"):
            self._network = RetinaFace().eval()
        try:
            self._network.load_state_dict(torch.load(weights, device, weights_only=True), assign=True)
        except Exception as error:
            raise InputError(f"{weights} does not hold retina-face's weights. Fetch it again.") from error
        # Batch normalisation keeps its statistics in full precision.
        for module in self._network.modules():
            if isinstance(module, nn.Conv2d):
                module.to(self._dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @exact_inference()
    def detect(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        # An image's padding follows from its own size, so its faces do not depend on the batch.
        by_shape = defaultdict(list)
        for index, image in enumerate(images):
            by_shape[tuple(side + -side % max(_ANCHORS) for side in image.shape[:2])].append(index)
        faces = {}
        for shape, indices in by_shape.items():
            for batch in batched(indices, 1 if self._device.type == "cpu" else _GPU_BATCH):
                pixels = np.zeros((len(batch), *shape, 3), np.uint8)
                for canvas, index in zip(pixels, batch, strict=True):
                    canvas[: images[index].shape[0], : images[index].shape[1]] = images[index]
                outputs = self._network(torch.from_numpy(pixels).to(self._device).to(self._dtype))
                for index, boxes, scores in zip(batch, *_candidates(outputs), strict=True):
                    faces[index] = self._select(boxes, scores, *images[index].shape[:2])
        return [faces[index] for index in range(len(images))]

    def _select(self, boxes: Tensor, scores: Tensor, height: int, width: int) -> np.ndarray:
        likely = scores >= self._threshold
        boxes, scores = boxes[likely].clamp(min=0), scores[likely]
        boxes = boxes.minimum(torch.tensor([width - 1, height - 1] * 2))
        # The network's boxes include their last row and column of pixels.
        kept = nms(boxes + torch.tensor([0, 0, 1, 1]), scores, _OVERLAP)
        return torch.column_stack([boxes, scores])[kept].numpy()


def _candidates(outputs: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Every anchor's box and score, per image."""
    boxes, scores = [], []
    for (stride, sides), probabilities, deltas in zip(_ANCHORS.items(), outputs[::3], outputs[1::3], strict=True):
        deltas = deltas.float().unflatten(3, (len(sides), 4))
        rows, columns = (torch.arange(size, device=deltas.device) for size in deltas.shape[1:3])
        grid = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1)[:, :, None]
        side = deltas.new_tensor(sides)[:, None]
        centre = grid * stride + _ANCHOR_CENTRE + deltas[..., :2] * side
        half = (deltas[..., 2:].exp() * side - 1) / 2
        boxes.append(torch.cat([centre - half, centre + half], dim=-1).flatten(1, 3))
        scores.append(probabilities[..., len(sides) :].float().flatten(1))
    return torch.cat(boxes, dim=1).cpu(), torch.cat(scores, dim=1).cpu()
