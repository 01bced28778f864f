"""A training step, and ten folds, beside plain PyTorch: `python -m benchmarks.network_speed [--steps-only]`."""

import math
import statistics
import sys
import tempfile

import numpy as np
import torch

from benchmarks.common import data, record, run_command, seconds
from benchmarks.plain_network import PlainNetwork, padded_batch
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.text.network.training_loop import make_optimizer, train_step
from gp_models.view import one_shard

LARGE_VOCABULARY = {"min_word_share": 0, "max_word_share": 1, "max_words": 10_000}


def time_steps(authors, settings, device="cpu", rounds=4):
    """Median seconds per step. The three forms take turns, and the plain ones get their batches ready-made."""
    (view,) = Recipe.configure("martinc2018", settings).text_views
    features, head = view.extractor().extract(authors, Pretrained()), view.head()
    head.classes_, labels = np.unique([author.label for author in authors], return_inverse=True)
    head.fit_vocabularies(one_shard(features))
    inputs, fast = head.inputs(features), head.new_network().to(device)
    plain = PlainNetwork(fast)
    fast_optimizer = make_optimizer(fast, head.schedule())
    plain_optimizer = torch.optim.Adam(plain.parameters(), head.learning_rate, fused=True)
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None

    def fast_step(rows):
        train_step(fast, fast_optimizer, inputs[rows], labels[rows])
        wait()

    def plain_step(batch, rows, bf16):
        def forward(batch):
            with torch.autocast(device, torch.bfloat16, enabled=bf16):
                return plain(batch)

        train_step(forward, plain_optimizer, batch, labels[rows])
        wait()

    torch.set_flush_denormal(True)
    rng, times = np.random.default_rng(0), {"fast": [], "fp32": [], "bf16": []}
    for round_number in range(rounds + 1):
        batches = [rng.choice(len(labels), head.batch_size, replace=False) for _ in range(20)]
        batch = padded_batch(head, inputs[batches[0]], device)
        taken = {"fast": statistics.mean(seconds(fast_step, rows) for rows in batches)}
        taken |= {name: seconds(plain_step, batch, batches[0], name == "bf16") for name in ("fp32", "bf16")}
        # The first round compiles kernels.
        for name in times if round_number else ():
            times[name].append(taken[name])
    medians = {f"{name}_seconds": statistics.median(own) for name, own in times.items()}
    best_plain = min(medians["fp32_seconds"], medians["bf16_seconds"])
    return {"words": len(head.words_), **medians, "ratio": best_plain / medians["fast_seconds"]}


def main():
    from pipelines import read_corpus

    # One fold's training part.
    authors, cores, rows = list(read_corpus(data("pan18", "en")))[:2700], torch.get_num_threads(), []
    for threads, settings in ((1, {}), (cores, {}), (1, LARGE_VOCABULARY)):
        torch.set_num_threads(threads)
        rows.append({"threads": threads, **time_steps(authors, settings, rounds=2 if settings else 4)})
    record("network_step", rows)
    if "--steps-only" in sys.argv:
        return
    # The plain network has all cores, as the command has, and an epoch leaves out the holdout.
    plain_epoch = math.ceil(len(authors) * 0.9 / 16) * min(rows[1]["fp32_seconds"], rows[1]["bf16_seconds"])
    with tempfile.TemporaryDirectory() as run:
        folds = run_command("train", data("pan18", "en"), "-o", run, "--model", "martinc2018", watch_memory=True)
    ten_folds = {"ten_folds_seconds": folds.seconds, "gigabytes": folds.gigabytes}
    record("ten_folds", [{**ten_folds, "plain_epoch_seconds": plain_epoch, "epochs": folds.seconds / plain_epoch}])


if __name__ == "__main__":
    main()
