"""The text network in plain PyTorch: the peer in benchmarks, and the reference in tests."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F


class PlainBranch(nn.Module):
    """Takes a fast branch's weights."""

    def __init__(self, fast):
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(fast.first.embedding.detach().clone(), freeze=False)
        self.first = nn.ModuleList(
            _conv(weight.permute(1, 2, 0), bias)
            for weight, bias in zip(fast.first.weights, fast.first.bias, strict=True)
        )
        self.later = nn.ModuleList(
            _conv(layer.weight.unflatten(1, (-1, 3)), layer.bias, padding=1) for layer in fast.convolutions
        )
        self.dense = _linear(fast.dense.weight, fast.dense.bias)

    def forward(self, tokens):
        embedded = self.embedding(tokens).transpose(1, 2)
        pooled = torch.stack([F.relu(conv(embedded)).max(dim=2).values for conv in self.first], dim=2)
        for conv in self.later:
            pooled = F.relu(conv(pooled)).max(dim=2, keepdim=True).values
        return self.dense(pooled.squeeze(2))


class PlainNetwork(nn.Module):
    def __init__(self, fast):
        super().__init__()
        self.chars, self.words = PlainBranch(fast.chars), PlainBranch(fast.words)
        self.terms = _linear(fast.terms.weight.T, fast.terms.bias)
        self.tfidf = _linear(fast.tfidf[-1].weight, fast.tfidf[-1].bias)
        self.output = _linear(fast.output[-1].weight, fast.output[-1].bias)
        self.dropout = nn.Dropout(fast.output[0].p)

    def forward(self, batch):
        chars, words, tfidf = batch
        terms = self.tfidf(F.relu(self.dropout(self.terms(tfidf))))
        logits = self.output(F.relu(self.dropout(torch.cat([self.chars(chars), self.words(words), terms], dim=1))))
        return (F.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits).float()


def padded_batch(head, inputs, device="cpu"):
    """As the paper has them: characters padded at the end and words at the front, to the longest in training."""
    chars = [np.pad(ids, (0, head.char_length_ - len(ids))) for ids in inputs.chars]
    words = [np.pad(ids, (head.word_length_ - len(ids), 0)) for ids in inputs.words]
    return [torch.from_numpy(part).to(device) for part in (np.stack(chars), np.stack(words), inputs.tfidf.toarray())]


def _conv(weight, bias, padding=0):
    return _holding(nn.Conv1d(weight.shape[1], weight.shape[0], weight.shape[2], padding=padding), weight, bias)


def _linear(weight, bias):
    return _holding(nn.Linear(weight.shape[1], weight.shape[0]), weight, bias)


def _holding(layer, weight, bias):
    layer.weight, layer.bias = (nn.Parameter(each.detach().clone().contiguous()) for each in (weight, bias))
    return layer
