"""An encoder of roberta-base's shape with seeded weights, for machines that cannot download the real one."""

import json
import re
from collections import Counter

import torch
from safetensors.torch import save_file

from gp_models.pretrained.encoders import FILES

WIDTH, INNER, LAYERS, POSITIONS, WORDS = 768, 3072, 6, 514, 20_000


def seeded_encoder(folder, posts):
    """Its tokens are these posts' commonest words. Returns the paths of its files."""
    words = Counter(word for post in posts for word in re.findall(r"\w+|[^\w\s]", post)).most_common(WORDS)
    vocabulary = {word: number for number, word in enumerate(["[PAD]", "[CLS]", "[SEP]", "[UNK]", *dict(words)])}
    model = {"type": "WordPiece", "vocab": vocabulary, "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "model": model | {"max_input_chars_per_word": 100},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    }
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": WIDTH,
        "intermediate_size": INNER,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 12,
        "max_position_embeddings": POSITIONS,
        "pad_token_id": 0,
        "layer_norm_eps": 1e-5,
    }
    generator, weights, norms = torch.Generator().manual_seed(0), {}, ["embeddings"]
    heights = {"word": len(vocabulary), "position": POSITIONS, "token_type": 1}
    shapes = {f"embeddings.{name}_embeddings": (height, WIDTH) for name, height in heights.items()}
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        squares = (f"{layer}.attention.{name}" for name in ("self.query", "self.key", "self.value", "output.dense"))
        shapes |= dict.fromkeys(squares, (WIDTH, WIDTH))
        shapes |= {f"{layer}.intermediate.dense": (INNER, WIDTH), f"{layer}.output.dense": (WIDTH, INNER)}
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name, shape in shapes.items():
        weights |= {
            f"{name}.weight": 0.02 * torch.randn(shape, generator=generator),
            f"{name}.bias": torch.zeros(shape[0]),
        }
    for name in norms:
        weights |= {f"{name}.LayerNorm.weight": torch.ones(WIDTH), f"{name}.LayerNorm.bias": torch.zeros(WIDTH)}
    files = [folder / name for name in FILES]
    files[0].write_text(json.dumps(config))
    files[1].write_text(json.dumps(tokenizer))
    save_file(weights, files[2])
    return list(map(str, files))
