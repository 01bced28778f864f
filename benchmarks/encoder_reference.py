"""Writes tests/encoder_answers.json from `transformers`, the reference for our own forward pass.

Run it in an environment of its own, since the project's never holds that package:
`python benchmarks/encoder_reference.py`.
"""

import json
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

ENCODERS = ["sentence-transformers/all-MiniLM-L6-v2", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"]
POSTS = ["Rain again today, so the train is late 🙂", "mañana en el jardín", "صباح هادئ قرب النهر", "ok"]
LAYERS, EVERY = 6, 64


@torch.no_grad()
def pooled(name):
    tokenizer, model, activations = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval(), []
    model.encoder.layer[LAYERS - 1].intermediate.register_forward_hook(
        lambda _, __, own: activations.append(own[0, 1:])
    )
    for post in POSTS:
        model(**tokenizer(post, return_tensors="pt"))
    return [round(value, 6) for value in torch.cat(activations).relu().mean(dim=0)[::EVERY].tolist()]


if __name__ == "__main__":
    answers = {"posts": POSTS, "layers": LAYERS, "every": EVERY, "vectors": {name: pooled(name) for name in ENCODERS}}
    fixture = Path(__file__).parents[1] / "tests/gp_models/text/encoder_answers.json"
    fixture.write_text(json.dumps(answers) + "\n")
