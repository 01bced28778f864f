"""The outputs of pretrained networks as the views receive them, wherever they were computed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gp_models.core.author import Author
from gp_models.pretrained.encoders import EncoderSettings
from gp_models.pretrained.photos import PhotoResult
from gp_models.system.files import PathLike

PhotoResults = Mapping[str, PhotoResult]
Embed = Callable[[EncoderSettings, Sequence[Author]], np.ndarray]


@dataclass(frozen=True)
class Pretrained:
    """`photos` has the results by path. Without `embed`, posts are encoded in this process, with these `weights`."""

    photos: PhotoResults = field(default_factory=dict)
    embed: Embed | None = None
    weights: PathLike | None = None
