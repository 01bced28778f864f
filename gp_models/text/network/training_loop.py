"""The one training loop. A plain `fit`, Ray Train's folds and Ray Tune's trials all end up here."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gp_models.shards.rows import Shards
from gp_models.text.network.layers import Inputs, MultiviewNetwork

_PREDICT_BATCH = 128
_MOST_EPOCHS = 20


@dataclass(frozen=True)
class Schedule:
    """The fields are `NetworkHead`'s settings of the same names."""

    learning_rate: float
    convolution_rate: float
    tfidf_rate: float
    batch_size: int
    holdout: float
    epochs: int
    min_steps: int


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch and flush denormals, which slow Adam severalfold. The caller's random state is kept."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


def make_optimizer(network: MultiviewNetwork, schedule: Schedule) -> torch.optim.Optimizer:
    factors = {"chars": schedule.convolution_rate, "words": schedule.convolution_rate, "terms": schedule.tfidf_rate}
    by_rate: dict[float, list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        by_rate.setdefault(schedule.learning_rate * factors.get(name.split(".")[0], 1), []).append(parameter)
    return torch.optim.Adam([{"params": parameters, "lr": rate} for rate, parameters in by_rate.items()], fused=True)


def train_step(network: nn.Module, optimizer: torch.optim.Optimizer, batch: Inputs, labels: np.ndarray) -> None:
    logits = network(batch)
    F.cross_entropy(logits, torch.from_numpy(labels).to(logits.device, non_blocking=True)).backward()
    optimizer.step()
    optimizer.zero_grad()


@torch.no_grad()
def predict_logits(network: nn.Module, inputs: Inputs) -> Tensor:
    network.eval()
    rows = np.arange(len(inputs))
    batches = np.split(rows, rows[_PREDICT_BATCH::_PREDICT_BATCH])
    return torch.cat([network(inputs[batch]) for batch in batches]).cpu()


def fit_network(
    network: MultiviewNetwork, inputs: Shards[Inputs], labels: np.ndarray, schedule: Schedule, seed: int
) -> int:
    """Train in place, and return the number of epochs that the weights have had.

    With a holdout, train at a constant rate for as long as its loss falls. Then, or straight away, train
    `epochs` more on all authors while the rate falls to zero, which settles the weights.
    """
    rng, everyone = np.random.default_rng(seed), np.arange(len(labels))
    optimizer = make_optimizer(network, schedule)

    def one_pass(rows: np.ndarray) -> list[np.ndarray]:
        """Shard by shard, so that each is loaded once."""
        by_shard, batches = inputs[rows].rows_by_shard(), []
        for number in rng.permutation(len(by_shard)):
            shuffled = rng.permutation(rows[by_shard[number]])
            batches += np.array_split(shuffled, math.ceil(len(shuffled) / schedule.batch_size))
        return batches

    def epoch(rows: np.ndarray) -> list[np.ndarray]:
        """One pass, or on a small corpus as many as make `min_steps` batches."""
        batches = one_pass(rows)
        steps = max(len(batches), schedule.min_steps)
        while len(batches) < steps:
            batches += one_pass(rows)
        return batches[:steps]

    held, kept_epochs = _holdout(labels, schedule.holdout, rng), 0
    best_loss, best_weights = math.inf, None
    while len(held) and kept_epochs < _MOST_EPOCHS:
        network.train()
        for batch in epoch(np.setdiff1d(everyone, held)):
            train_step(network, optimizer, inputs.load(batch), labels[batch])
        logits = inputs[held].gather(lambda shard: predict_logits(network, shard).numpy())
        loss = F.cross_entropy(torch.from_numpy(logits), torch.from_numpy(labels[held])).item()
        if best_weights and not loss < best_loss:
            network.load_state_dict(best_weights)
            break
        best_loss, best_weights, kept_epochs = loss, copy.deepcopy(network.state_dict()), kept_epochs + 1

    network.train()
    batches = [batch for _ in range(schedule.epochs) for batch in epoch(everyone)]
    decay = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / len(batches))
    for batch in batches:
        train_step(network, optimizer, inputs.load(batch), labels[batch])
        decay.step()
    return kept_epochs + schedule.epochs


def _holdout(labels: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    by_label = [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]
    return np.concatenate([rows[: int(share * len(rows))] for rows in by_label])
