"""The first layers of a BERT or RoBERTa, straight from its published weights."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional as F

from gp_models.errors import InputError

# Whether positions are counted from after the padding token's id.
_SHIFTS_POSITIONS = {"bert": False, "roberta": True, "xlm-roberta": True, "camembert": True}


class Transformer:
    def __init__(
        self, config_file: str, weights_file: str, layers: int, device: torch.device, dtype: torch.dtype
    ) -> None:
        try:
            config = json.loads(Path(config_file).read_bytes())
            if config.get("model_type") not in _SHIFTS_POSITIONS or config["hidden_act"] != "gelu":
                raise ValueError(f"it is a {config.get('model_type')}, not one of {', '.join(_SHIFTS_POSITIONS)}")
            self.layers, self.width = min(layers, config["num_hidden_layers"]), config["hidden_size"]
            self.inner_width, self._heads = config["intermediate_size"], config["num_attention_heads"]
            self._first_position = (config["pad_token_id"] + 1) * _SHIFTS_POSITIONS[config["model_type"]]
            self.longest = config["max_position_embeddings"] - self._first_position
            self._epsilon = config["layer_norm_eps"]
            self._weights = {
                name: tensor.to(device, dtype) for name, tensor in _read_weights(weights_file, self.layers)
            }
            for layer in range(self.layers):
                prefix = f"encoder.layer.{layer}.attention.self"
                for kind in ("weight", "bias"):
                    parts = [self._weights.pop(f"{prefix}.{part}.{kind}") for part in ("query", "key", "value")]
                    self._weights[f"{prefix}.{kind}"] = torch.cat(parts)
        except (ValueError, KeyError, SafetensorError) as error:
            raise InputError(f"Cannot use the encoder in {Path(config_file).parent}: {error}.") from error

    def last_activations(self, ids: Tensor, positions: Tensor, posts: Tensor) -> Tensor:
        """Those inside the last layer's feed-forward part. A row may hold several `posts`, each blind to the rest."""
        word, position, kind = (
            self._weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        hidden = self._norm(word[ids] + position[positions + self._first_position] + kind[0], "embeddings")
        mask = torch.where(posts[:, None, :, None] == posts[:, None, None, :], 0, -1e4).to(hidden.dtype)
        for layer in range(self.layers):
            prefix = f"encoder.layer.{layer}"
            projected = self._linear(hidden, f"{prefix}.attention.self").unflatten(2, (3, self._heads, -1))
            query, key, value = projected.permute(2, 0, 3, 1, 4)
            attended = F.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)
            hidden = self._add(hidden, attended, f"{prefix}.attention.output")
            inner = F.gelu(self._linear(hidden, f"{prefix}.intermediate.dense"))
            if layer < self.layers - 1:
                hidden = self._add(hidden, inner, f"{prefix}.output")
        return inner

    def _add(self, hidden: Tensor, update: Tensor, name: str) -> Tensor:
        return self._norm(hidden + self._linear(update, f"{name}.dense"), name)

    def _linear(self, inputs: Tensor, name: str) -> Tensor:
        return F.linear(inputs, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _norm(self, inputs: Tensor, name: str) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{kind}"] for kind in ("weight", "bias"))
        return F.layer_norm(inputs, (self.width,), weight, bias, self._epsilon)


def _read_weights(file: str, layers: int) -> Iterator[tuple[str, Tensor]]:
    with safe_open(file, "pt") as tensors:
        for key in list(tensors.keys()):
            # The first BERTs call a norm's weight and bias gamma and beta.
            name = re.sub(r"^(ro)?berta?\.", "", key).replace(".gamma", ".weight").replace(".beta", ".bias")
            if name.startswith("embeddings.") or (
                name.startswith("encoder.layer.") and int(name.split(".")[2]) < layers
            ):
                yield name, tensors.get_tensor(key)
