from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from benchmarks.plain_network import PlainNetwork, padded_batch
from gp_models import Author
from gp_models.text.network.window_max import WindowMax, torch_maxima
from gp_models.view import one_shard
from pipelines.demo.corpus import generate_authors
from tests.helpers import parts_of


@pytest.fixture(autouse=True)
def full_precision():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.mark.parametrize("labels", [2, 3])
def test_outputs_and_gradients_equal_the_plain_networks(device, labels):
    long = [Author("", "en", each.posts * (1 + n % 4)) for n, each in enumerate(generate_authors("en", 12, 0, lean=9))]
    authors = [*long, Author("", "en", ("rain",)), Author("", "en", ())]
    extract, head = parts_of("martinc2018", tfidf_min_authors=2)
    # Fitted without the longest, so that cutting is compared as well as padding.
    head.fit_vocabularies(one_shard(extract([each for n, each in enumerate(authors) if n % 4 != 3])))
    head.classes_, inputs = np.arange(labels), head.inputs(extract(authors))
    assert head.word_length_ > 60
    torch.manual_seed(0)
    fast = head.new_network().to(device).eval()
    for parameter in fast.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    plain = PlainNetwork(fast).eval()

    outputs = fast(inputs), plain(padded_batch(head, inputs, device))
    torch.testing.assert_close(*outputs, atol=1e-5, rtol=1e-4)
    for output in outputs:
        F.cross_entropy(output, torch.arange(len(authors), device=device) % labels).backward()
    # The fast network's gradients, laid out as the plain one's parameters.
    for parameter in fast.parameters():
        parameter.data = parameter.grad
    for (name, ours), theirs in zip(PlainNetwork(fast).named_parameters(), plain.parameters(), strict=True):
        assert theirs.grad.abs().max() > 0, name
        torch.testing.assert_close(ours, theirs.grad, atol=2e-6, rtol=1e-3, msg=name)


@given(
    st.lists(st.lists(st.integers(0, 20), max_size=12), min_size=1, max_size=4),
    st.lists(st.integers(1, 7), min_size=1, max_size=3),
    st.sampled_from([3, 64, 70]),
)
def test_both_scans_equal_a_convolution_of_each_unpadded_document(documents, windows, filters):
    torch.manual_seed(0)
    layer, ids = WindowMax(21, 5, windows, filters), [np.array(each, np.int32) for each in documents]
    layer.bias.data.normal_(std=0.05)
    expected = torch.zeros(len(ids), len(windows), filters)
    for row, document in enumerate(documents):
        for column, weight in enumerate(layer.weights):
            if len(document) >= len(weight):
                scores = F.conv1d(layer.embedding[document].T, weight.permute(1, 2, 0), layer.bias[column])
                expected[row, column] = F.relu(scores).max(dim=1).values
                places = layer.best_places(ids[row])[column]
                torch.testing.assert_close(scores[range(filters), places], scores.max(dim=1).values)
    torch.testing.assert_close(layer(ids), expected)
    maxima = torch_maxima(layer.embedding, list(layer.weights), np.concatenate(ids), np.cumsum([0, *map(len, ids)]))
    torch.testing.assert_close(F.relu(maxima + layer.bias), expected)


def test_a_torch_without_mkl_as_on_apple_silicon_needs_no_private_operator():
    layer, documents = WindowMax(21, 5, [2, 3], 4), [np.arange(20)]
    expected = layer(documents)
    with (
        mock.patch.object(torch.backends.mkl, "is_available", return_value=False),
        mock.patch.object(torch.ops, "mkldnn", None),
    ):
        torch.testing.assert_close(layer(documents), expected)
