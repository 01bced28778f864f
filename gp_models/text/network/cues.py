"""What the network relies on: each winning window and term, weighed by its activation times its gradient."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gp_models.text.features.vocabulary import Vocabulary
from gp_models.text.network.layers import Inputs, MultiviewNetwork
from gp_models.text.network.window_max import WindowMax
from gp_models.view import Cues


def term_cues(vocabularies: list[Vocabulary], network: MultiviewNetwork, inputs: Inputs | None) -> Cues:
    """Without an author, each term's effect as the only one of an otherwise empty text, at a typical weight."""
    terms = pa.concat_arrays([vocabulary.terms for vocabulary in vocabularies])
    weight = network.get_parameter("terms.weight")
    if inputs is not None:
        row, (_, gradients) = inputs.tfidf, _activations(network, inputs)["terms"]
        effects = (weight.detach().cpu().numpy()[row.indices] @ gradients.T) * row.data[:, None]
        return Cues("terms", terms.take(row.indices), effects)
    with torch.no_grad():
        rest = torch.zeros(len(weight), 2 * network.chars.dense.out_features, device=weight.device)

        def logits(weights: Tensor) -> Tensor:
            hidden = network.tfidf(weights + network.get_parameter("terms.bias"))
            return network.logits(torch.cat([rest, hidden], dim=1))

        # A term may only silence a unit, which shows in the other direction alone.
        effects = (logits(weight) - logits(-weight)).cpu().numpy() / 2
    return Cues("terms", terms, effects / np.sqrt(max(1, len(terms) / 50)))


def window_cues(chars: Vocabulary, words: Vocabulary, network: MultiviewNetwork, inputs: Inputs) -> Iterator[Cues]:
    activations = _activations(network, inputs)
    branches = ("chars", inputs.chars[0], chars, ""), ("words", inputs.words[0], words, " ")
    for name, ids, vocabulary, joiner in branches:
        values, gradients = activations[name]
        windows = _winning_windows(getattr(network, name).first, ids, vocabulary, joiner)
        distinct, owners = np.unique(windows, return_inverse=True)
        effects = np.column_stack([np.bincount(owners, gradient * values, len(distinct)) for gradient in gradients])
        yield Cues(f"windows of {name}", pa.array(distinct.tolist(), pa.large_string()), effects)


def _activations(network: MultiviewNetwork, inputs: Inputs) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each branch's first layer: its flat output, and each label's gradient by it."""
    layers = {"chars": network.chars.first, "words": network.words.first, "terms": network.terms}
    outputs: list[Tensor] = []
    hooks = [layer.register_forward_hook(lambda _, __, output: outputs.append(output)) for layer in layers.values()]
    try:
        logits = network(inputs)[0]
    finally:
        for hook in hooks:
            hook.remove()
    by_label = [torch.autograd.grad(logit, outputs, retain_graph=True) for logit in logits]
    return {
        name: (output.detach().flatten().cpu().numpy(), torch.stack(gradients).flatten(1).cpu().numpy())
        for name, output, gradients in zip(layers, outputs, zip(*by_label, strict=True), strict=True)
    }


def _winning_windows(layer: WindowMax, ids: np.ndarray, vocabulary: Vocabulary, joiner: str) -> list[str]:
    """The text at each filter's best place, without the symbols that the network does not know."""
    symbols = ["", *vocabulary.terms.to_pylist()]
    return [
        joiner.join(symbols[symbol] for symbol in ids[place : place + len(weight)] if symbol)
        for weight, places in zip(layer.weights, layer.best_places(ids), strict=True)
        for place in np.maximum(places, 0)
    ]
