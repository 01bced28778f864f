"""The three-branch text network of Martinc et al. 2018, section 4.1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional as F

from gp_models.text.network.window_max import WindowMax

_SECOND_WINDOW = 3


@dataclass(frozen=True)
class Inputs:
    """What the network reads of each document: character ids, word ids and a TF-IDF row per feature type."""

    chars: Sequence[np.ndarray]
    words: Sequence[np.ndarray]
    tfidf_blocks: Sequence[sparse.csr_array]

    @property
    def tfidf(self) -> sparse.csr_array:
        """Joined only batch by batch, which spares a copy of the whole corpus."""
        return sparse.hstack(self.tfidf_blocks, format="csr") if len(self.tfidf_blocks) > 1 else self.tfidf_blocks[0]

    def __len__(self) -> int:
        return len(self.chars)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(
            [self.chars[row] for row in rows],
            [self.words[row] for row in rows],
            [block[rows] for block in self.tfidf_blocks],
        )


def _dense(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class ConvolutionBranch(nn.Module):
    """The best match of each filter, then `depth` more rounds of convolution and pooling over those."""

    def __init__(self, first: WindowMax, depth: int, units: int) -> None:
        super().__init__()
        filters = first.bias.shape[1]
        self.first: nn.Module = first
        # A dense layer over unfolded windows is a convolution, and far quicker on a handful of places.
        self.convolutions = nn.ModuleList(_dense(filters * _SECOND_WINDOW, filters) for _ in range(depth))
        self.dense = _dense(filters, units)

    def forward(self, documents: Sequence[np.ndarray]) -> Tensor:
        pooled = self.first(documents)
        for convolution in self.convolutions:
            windows = F.pad(pooled, (0, 0, 1, 1)).unfold(1, _SECOND_WINDOW, 1).flatten(2)
            pooled = F.relu(convolution(windows)).max(dim=1, keepdim=True).values
        return self.dense(pooled.squeeze(1))


class SparseLinear(nn.Module):
    """A dense layer that reads only the non-zero entries of its input."""

    def __init__(self, inputs: int, outputs: int, scale: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs), scale))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, rows: sparse.csr_array) -> Tensor:
        if self.weight.device.type == "cpu":
            return _CpuSparseProduct.apply(self.weight, rows) + self.bias
        columns, starts, values = (
            torch.from_numpy(part).to(self.bias.device) for part in (rows.indices, rows.indptr[:-1], rows.data)
        )
        return F.embedding_bag(columns, self.weight, starts, mode="sum", per_sample_weights=values) + self.bias


class _CpuSparseProduct(torch.autograd.Function):
    """scipy's product, because the backward pass of `embedding_bag` sorts its indices at every step."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, rows: sparse.csr_array) -> Tensor:
        ctx.rows = rows
        return torch.from_numpy(rows @ weight.detach().numpy())

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(ctx.rows.T @ upstream.numpy()), None


class MultiviewNetwork(nn.Module):
    def __init__(
        self, chars: WindowMax, words: WindowMax, terms: SparseLinear, units: int, dropout: float, labels: int
    ) -> None:
        super().__init__()
        self.chars = ConvolutionBranch(chars, depth=2, units=units)
        self.words = ConvolutionBranch(words, depth=1, units=units)
        self.terms: nn.Module = terms
        self.tfidf = nn.Sequential(nn.Dropout(dropout), nn.ReLU(), _dense(len(terms.bias), units))
        self.output = nn.Sequential(nn.Dropout(dropout), nn.ReLU(), _dense(3 * units, 1 if labels == 2 else labels))

    def forward(self, inputs: Inputs) -> Tensor:
        """One logit per label."""
        branches = self.chars(inputs.chars), self.words(inputs.words), self.tfidf(self.terms(inputs.tfidf))
        return self.logits(torch.cat(branches, dim=1))

    def logits(self, branches: Tensor) -> Tensor:
        logits = self.output(branches)
        # The softmax of (0, z) is the paper's sigmoid of z.
        return F.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits
