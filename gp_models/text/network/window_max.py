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

from gp_models.text.network import window_scan

# oneDNN compiles a kernel for each shape that it meets, so the tables' heights are rounded up.
_TABLE_ROWS_STEP = 16
_GPU_SCAN_CELLS = 1 << 27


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
            maxima = torch.stack([_CpuMaxima.apply(embedded, weight, tokens, bounds) for weight in self.weights], dim=1)
        else:
            maxima = torch_maxima(embedded, list(self.weights), tokens, bounds)
        # ReLU is monotonic, so it can follow the maximum.
        return F.relu(maxima + self.bias)

    @torch.no_grad()
    def best_places(self, document: np.ndarray) -> list[np.ndarray]:
        """For each window size, where each filter's best window starts, or -1 if the document is too short."""
        distinct, tokens = _renumber(document, len(self.embedding))
        embedded, bounds = self.embedding.cpu()[distinct], np.array([0, len(document)])
        return [_scan(embedded, weight.cpu(), tokens, bounds)[1][0, : weight.shape[1]] for weight in self.weights]


def _renumber(tokens: np.ndarray, vocabulary: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct tokens (padded with token 0), and each token's place among them."""
    present = np.zeros(vocabulary, bool)
    present[tokens] = True
    distinct = np.flatnonzero(present)
    padding = np.zeros(_TABLE_ROWS_STEP - len(distinct) % _TABLE_ROWS_STEP, distinct.dtype)
    return np.concatenate([distinct, padding]), (np.cumsum(present, dtype=np.int32) - 1).take(tokens)


def _tables(embedded: Tensor, weight: Tensor) -> Tensor:
    columns = weight.flatten(0, 1)
    if embedded.device.type == "cpu" and torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available():
        # F.linear goes to MKL, which leaves AMD's widest vectors unused and takes three times as long there.
        # Builds for Arm have no MKL, and so no need of this private operator.
        product = torch.ops.mkldnn._linear_pointwise(embedded, columns, None, "none", [], "")
    else:
        product = F.linear(embedded, columns)
    return product.unflatten(1, weight.shape[:2])


def _scan(embedded: Tensor, weight: Tensor, tokens: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The maxima and their places, with spare filters after the real ones."""
    tables = _tables(embedded, weight)
    if spare := -weight.shape[1] % window_scan.LANES:
        tables = F.pad(tables, (0, spare))
    return window_scan.scan(tables.numpy(), tokens, bounds)


class _CpuMaxima(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, embedded: Tensor, weight: Tensor, tokens: np.ndarray, bounds: np.ndarray) -> Tensor:
        maxima, ctx.places = _scan(embedded, weight, tokens, bounds)
        ctx.tokens = tokens
        ctx.save_for_backward(embedded, weight)
        return torch.from_numpy(maxima[:, : weight.shape[1]])

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None, None]:
        embedded, weight = (tensor.detach().numpy() for tensor in ctx.saved_tensors)
        gradients = window_scan.backpropagate(upstream.contiguous().numpy(), ctx.places, ctx.tokens, embedded, weight)
        return torch.from_numpy(gradients[0]), torch.from_numpy(gradients[1]), None, None


def torch_maxima(embedded: Tensor, weights: list[Tensor], ids: np.ndarray, bounds: np.ndarray) -> Tensor:
    """The same scan in torch's own operations, for GPUs: [documents, windows, filters].

    A GPU spends its time on launching kernels, so all window sizes share each operation.
    """
    device, lengths, windows = embedded.device, np.diff(bounds), [len(weight) for weight in weights]
    columns, filters, width = sum(windows), weights[0].shape[1], max(1, int(lengths.max()))
    # Documents are padded with one more token, whose scores of minus infinity rule out any window that holds it.
    padded = np.full((len(lengths), width + max(windows) - 1), len(embedded), np.int32)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = ids
    layout = [(owner, shift) for owner, window in enumerate(windows) for shift in range(window)]
    tokens, (owners, shifts) = torch.from_numpy(padded).to(device), torch.tensor(layout, device=device).T
    numbers = torch.arange(columns, device=device)
    tables = F.linear(embedded, torch.cat(weights).flatten(0, 1)).view(-1, filters)
    tables = F.pad(tables, (0, 0, 0, columns), value=-torch.inf)

    with torch.no_grad():
        starts = torch.tensor(np.cumsum([0, *windows[:-1]]), device=device)
        # Padded to one very long document, the whole batch's scores would not fit in memory at once.
        parts = tokens.split(max(1, _GPU_SCAN_CELLS // (width * max(columns, len(windows) * filters))))
        rows = (part.unfold(1, max(windows), 1)[:, :, shifts] * columns + numbers for part in parts)
        places = torch.cat([_best_places(tables, part_rows, starts) for part_rows in rows])
        winners = tokens.gather(1, (places[:, owners] + shifts[:, None]).flatten(1)).view(-1, columns, filters)
    values = tables[winners * columns + numbers[:, None], torch.arange(filters, device=device)]
    return torch.stack([window.sum(dim=1) for window in values.split(windows, dim=1)], dim=1)


def _best_places(tables: Tensor, rows: Tensor, starts: Tensor) -> Tensor:
    """`rows` is [documents, places, columns], and each window's columns begin at its entry of `starts`."""
    bags = torch.arange(0, rows.numel(), rows.shape[2], device=rows.device)[:, None] + starts
    scores = F.embedding_bag(rows.flatten(), tables, bags.flatten(), mode="sum")
    return scores.view(*rows.shape[:2], len(starts), -1).argmax(dim=1)
