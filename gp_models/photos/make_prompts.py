"""Writes prompts.safetensors by running CLIP's text tower: `python -m gp_models.photos.make_prompts`."""

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from gp_models.photos.face_gender import PROMPT_VECTORS, PROMPTS
from gp_models.pretrained.photos import CLIP
from gp_models.pretrained.weights import locate

_LAYERS, _HEADS = 12, 8


def _embed(ids: list[int], weights: dict[str, Tensor]) -> Tensor:
    def norm(x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"])

    def linear(x: Tensor, prefix: str) -> Tensor:
        return F.linear(x, weights[f"{prefix}weight"], weights[f"{prefix}bias"])

    x = weights["token_embedding.weight"][ids] + weights["positional_embedding"][: len(ids)]
    for layer in range(_LAYERS):
        block = f"transformer.resblocks.{layer}"
        projected = linear(norm(x, f"{block}.ln_1"), f"{block}.attn.in_proj_")
        query, key, value = projected.view(len(ids), 3, _HEADS, -1).permute(1, 2, 0, 3)
        attended = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + linear(attended.transpose(0, 1).flatten(1), f"{block}.attn.out_proj.")
        hidden = linear(norm(x, f"{block}.ln_2"), f"{block}.mlp.c_fc.")
        x = x + linear(hidden * torch.sigmoid(1.702 * hidden), f"{block}.mlp.c_proj.")
    return F.normalize(norm(x, "ln_final")[-1] @ weights["text_projection"], dim=0)


def embed_prompts() -> dict[str, np.ndarray]:
    weights = {name: tensor.float() for name, tensor in load_file(locate(CLIP)).items()}
    tokenizer_file = hf_hub_download(str(CLIP.repository), "tokenizer.json", revision=CLIP.revision)
    tokenizer = Tokenizer.from_file(tokenizer_file).compile()
    return {
        category: torch.stack([_embed(tokenizer.encode(prompt).ids, weights) for prompt in prompts]).numpy()
        for category, prompts in PROMPTS.items()
    }


if __name__ == "__main__":
    save_file(embed_prompts(), PROMPT_VECTORS)
