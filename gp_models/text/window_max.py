"""Embedding, convolution, ReLU and a maximum over time, computed exactly without the convolution.

With `E` the embeddings of the batch's distinct tokens and `W_j` the filters' j-th column, the small tables
`T_j = E W_j` give the convolution at place `t` as `sum_j T_j[token[t + j]]`. A scan finds each filter's
best place with additions alone, and only those windows take part in the backward pass.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gp_models.text import window_scan

# oneDNN compiles a kernel for each shape that it meets, so the tables' heights are rounded up.
_TABLE_ROWS_STEP = 16
_GPU_SCAN_PLACES = 1 << 21


class WindowMax(nn.Module):
    """Documents of token ids -> [documents, windows, filters]. A document shorter than a window gives 0."""

    def __init__(self, vocabulary: int, size: int, windows: Sequence[int], filters: int) -> None:
        super().__init__()
        # Keras's initial values, since the paper's network was of that kind.
        self.embedding = nn.Parameter(torch.empty(vocabulary, size).uniform_(-0.05, 0.05))
        self.weights = nn.ParameterList(
            torch.empty(window, filters, size).uniform_(-1, 1) * (6 / (window * (size + filters))) ** 0.5
            for window in windows
        )
        self.bias = nn.Parameter(torch.zeros(len(windows), filters))

    def forward(self, documents: Sequence[np.ndarray]) -> Tensor:
        distinct, tokens = _renumber(np.concatenate(documents), len(self.embedding))
        bounds = np.cumsum([0, *map(len, documents)])
        embedded = F.embedding(torch.from_numpy(distinct).to(self.bias.device), self.embedding)
        if embedded.device.type == "cpu":
            maxima = [_CpuMaxima.apply(embedded, weight, tokens, bounds) for weight in self.weights]
        else:
            maxima = torch_maxima(embedded, list(self.weights), tokens, bounds)
        # ReLU is monotonic, so it can follow the maximum.
        return F.relu(torch.stack(maxima, dim=1) + self.bias)


def _renumber(tokens: np.ndarray, vocabulary: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct tokens (padded with token 0), and each token's place among them."""
    present = np.zeros(vocabulary, bool)
    present[tokens] = True
    distinct = np.flatnonzero(present)
    padding = np.zeros(_TABLE_ROWS_STEP - len(distinct) % _TABLE_ROWS_STEP, distinct.dtype)
    return np.concatenate([distinct, padding]), (np.cumsum(present, dtype=np.int32) - 1).take(tokens)


def _tables(embedded: Tensor, weight: Tensor) -> Tensor:
    columns = weight.flatten(0, 1)
    if embedded.device.type == "cpu" and torch.backends.mkldnn.is_available():
        # F.linear goes to MKL, which leaves AMD's widest vectors unused and takes three times as long there.
        product = torch.ops.mkldnn._linear_pointwise(embedded, columns, None, "none", [], "")
    else:
        product = F.linear(embedded, columns)
    return product.unflatten(1, weight.shape[:2])


class _CpuMaxima(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, embedded: Tensor, weight: Tensor, tokens: np.ndarray, bounds: np.ndarray) -> Tensor:
        filters = weight.shape[1]
        tables = _tables(embedded, weight)
        if spare := -filters % window_scan.LANES:
            tables = F.pad(tables, (0, spare))
        maxima, ctx.places = window_scan.scan(tables.numpy(), tokens, bounds)
        ctx.tokens = tokens
        ctx.save_for_backward(embedded, weight)
        return torch.from_numpy(maxima[:, :filters])

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None, None]:
        embedded, weight = (tensor.detach().numpy() for tensor in ctx.saved_tensors)
        gradients = window_scan.backpropagate(upstream.contiguous().numpy(), ctx.places, ctx.tokens, embedded, weight)
        return torch.from_numpy(gradients[0]), torch.from_numpy(gradients[1]), None, None


def torch_maxima(embedded: Tensor, weights: list[Tensor], ids: np.ndarray, bounds: np.ndarray) -> list[Tensor]:
    """The same scan in torch's own operations, for GPUs. Each result is [documents, filters]."""
    device, lengths = embedded.device, np.diff(bounds)
    width = max(int(lengths.max()), *(len(weight) for weight in weights))
    padded = np.zeros((len(lengths), width), np.int32)
    padded[np.arange(width) < lengths[:, None]] = ids
    tokens = torch.from_numpy(padded).to(device)
    room = torch.from_numpy(lengths).to(device)[:, None] - torch.arange(width, device=device)
    # Padded to one very long document, the whole batch's scores would not fit in memory at once.
    step = max(1, _GPU_SCAN_PLACES // width)
    maxima = []
    for weight in weights:
        window, filters, _ = weight.shape
        tables = F.linear(embedded, weight.flatten(0, 1)).view(-1, filters)
        rows = tokens.unfold(1, window, 1) * window + torch.arange(window, device=device, dtype=torch.int32)
        outside = room[:, : rows.shape[1], None] < window
        parts = zip(rows.split(step), outside.split(step), strict=True)
        places = torch.cat([_best_places(tables.detach(), *part) for part in parts])
        winners = rows.gather(1, places[:, :, None].expand(-1, -1, window))
        values = tables[winners, torch.arange(filters, device=device)[:, None]].sum(dim=2)
        maxima.append(values.masked_fill(outside[:, 0], -torch.inf))
    return maxima


def _best_places(tables: Tensor, rows: Tensor, outside: Tensor) -> Tensor:
    scores = F.embedding_bag(rows.flatten(0, 1), tables, mode="sum").unflatten(0, rows.shape[:2])
    return scores.masked_fill_(outside, -torch.inf).argmax(dim=1)
