"""An author's posts through the encoder, pooled into one vector."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from tokenizers import Tokenizer

from gp_models.errors import InputError
from gp_models.pretrained.encoders import EncoderSettings
from gp_models.system.devices import best_device, exact_inference, inference_dtype
from gp_models.system.files import PathLike
from gp_models.text.encoder.transformer import Transformer
from gp_models.text.features.normalize import join_posts, replace_references

# Posts are packed into rows of this many tokens, so that hardly any work goes into padding.
_ROW = 128
# On a processor, few enough for the activations to stay in its cache.
_ROWS_AT_ONCE = {"cpu": 6, "cuda": 256}


class Embedder:
    def __init__(
        self, files: Sequence[str], layers: int, device: torch.device | None = None, dtype: torch.dtype | None = None
    ) -> None:
        config, tokenizer, weights = files
        self._device = device or best_device()
        self.transformer = Transformer(config, weights, layers, self._device, dtype or inference_dtype(self._device))
        try:
            settings = Tokenizer.from_file(tokenizer)
        except Exception as error:
            raise InputError(f"{tokenizer} is not a tokenizer: {error}.") from error
        settings.padding = settings.truncation = None
        self.tokenizer, self._row = settings.compile(), min(_ROW, self.transformer.longest)

    def embed(self, authors: Sequence[Sequence[str]]) -> np.ndarray:
        """Authors share no batch, because bf16 rounds differently in batches of different sizes."""
        vectors = np.zeros((len(authors), self.transformer.inner_width), np.float32)
        for row, posts in enumerate(authors):
            if pieces := self._pieces(posts):
                vectors[row] = self._pool(*pack(pieces, self._row))
        return vectors

    def _pieces(self, posts: Sequence[str]) -> list[list[int]]:
        """Each post's token ids between its start and end marks. A long post is cut into several, and loses nothing."""
        texts = (replace_references(join_posts([post]), url="http", mention="@user") for post in posts)
        encoded = (encoding.ids for encoding in self.tokenizer.encode_batch(list(filter(None, texts))))
        room = self._row - 2
        return [[first, *ids[at : at + room], last] for first, *ids, last in encoded for at in range(0, len(ids), room)]

    @exact_inference()
    def _pool(self, *packed: np.ndarray) -> np.ndarray:
        """How strongly each unit of the last feed-forward layer fires, on average over the author's tokens."""
        ids, positions, posts = (torch.from_numpy(array).to(self._device) for array in packed)
        total, step = torch.zeros(self.transformer.inner_width, device=self._device), _ROWS_AT_ONCE[self._device.type]
        for rows in zip(ids.split(step), positions.split(step), posts.split(step), strict=True):
            total += self.transformer.last_activations(*rows)[rows[1] > 0].relu_().sum(dim=0, dtype=torch.float32)
        return (total / (positions > 0).sum()).cpu().numpy()


def load_embedder(settings: EncoderSettings, weights: PathLike | None) -> Embedder:
    return _load_embedder(tuple(settings.locate(weights)), settings.layers, settings.identity(weights))


@lru_cache(2)
def _load_embedder(files: Sequence[str], layers: int, identity: str) -> Embedder:
    """Two stay loaded: the English one and the multilingual one. `identity` notices files that were replaced."""
    return Embedder(files, layers)


def pack(pieces: list[list[int]], width: int) -> np.ndarray:
    """Token ids, positions and piece numbers, each [rows, width]. Longest first, each piece takes the first gap."""
    packed, used = np.zeros((3, len(pieces), width), np.int64), np.zeros(len(pieces), int)
    for number, piece in enumerate(sorted(pieces, key=len, reverse=True), start=1):
        row = int(np.argmax(used + len(piece) <= width))
        packed[:, row, used[row] : used[row] + len(piece)] = piece, range(len(piece)), [number] * len(piece)
        used[row] += len(piece)
    return packed[:, used > 0]
