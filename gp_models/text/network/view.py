"""The `multiview` view: the text network as a head. docs/network.md explains each setting."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from gp_models.core.keys import positions_in
from gp_models.core.settings import Share, ShareBelowOne, Windows
from gp_models.errors import InputError
from gp_models.shards.rows import Shards
from gp_models.shards.terms import FEWEST_AUTHORS
from gp_models.text.features.sequences import Sequences
from gp_models.text.features.vectors import WordVectors
from gp_models.text.features.vocabulary import ShardedTerms, Vocabulary, choose_vocabulary
from gp_models.text.network.extractor import CHARS, TOKENS, NetworkExtractor, NetworkFeatures
from gp_models.view import Cost, Cues, ProbabilityHead, View

# torch is imported late: a driver that only checks settings and moves weights has no use for it.
if TYPE_CHECKING:
    from gp_models.text.network.layers import Inputs, MultiviewNetwork
    from gp_models.text.network.training_loop import Schedule

# What scikit-learn's default pattern counts as a word.
_WORD = r"[\pL\pN_]\pM*[\pL\pN_]"


@dataclass
class NetworkHead(ProbabilityHead[NetworkFeatures]):
    streams = True

    char_windows: Windows = (2, 3, 4)
    char_size: PositiveInt = 32
    word_windows: Windows = (1, 2, 3)
    word_size: PositiveInt = 32
    min_word_share: Share = 0.0
    max_word_share: Share = 1.0
    max_words: PositiveInt | None = 10_000
    pad: bool = False
    filters: PositiveInt = 64

    tfidf_min_authors: PositiveInt = 2
    tfidf_max_share: Share = 1.0
    tfidf_max_terms: PositiveInt | None = 25_000
    tfidf_words_only: bool = False
    idf_power: NonNegativeFloat = 0.5
    tfidf_units: PositiveInt = 64
    tfidf_init_scale: PositiveFloat = 0.1

    dense_units: PositiveInt = 64
    dropout: ShareBelowOne = 0.4
    learning_rate: PositiveFloat = 0.002
    convolution_rate: NonNegativeFloat = 0.5
    tfidf_rate: NonNegativeFloat = 4.0
    batch_size: PositiveInt = 32
    holdout: ShareBelowOne = 0.0
    epochs: PositiveInt = 3
    min_steps: PositiveInt = 85
    random_state: NonNegativeInt = 0

    def learn_from_shards(self, features: Shards[NetworkFeatures], targets: np.ndarray) -> None:
        from gp_models.system.devices import best_device
        from gp_models.text.network.training_loop import fit_network, seeded

        self.fit_vocabularies(features)
        with seeded(self.random_state, device := best_device()):
            network = self.new_network(features.extras).to(device)
            inputs = features.converted(self.inputs)
            self.epochs_ = fit_network(network, inputs, targets, self.schedule(), self.random_state)
        self.weights_ = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
        if not all(np.isfinite(weight).all() for weight in self.weights_.values()):
            raise InputError(f"Training diverged. Set a learning_rate below {self.learning_rate}.")
        self._network: MultiviewNetwork | None = None

    def predict_proba(self, features: NetworkFeatures) -> np.ndarray:
        from gp_models.text.network.training_loop import predict_logits

        return predict_logits(self._fitted_network(), self.inputs(features)).double().softmax(dim=1).numpy()

    def cues(self, weights: np.ndarray, features: NetworkFeatures | None = None) -> Iterator[Cues]:
        from gp_models.text.network.cues import term_cues, window_cues

        network, inputs = self._fitted_network().eval(), None if features is None else self.inputs(features)
        windows = window_cues(self.chars_, self.words_, network, inputs) if inputs else ()
        scale = self.logit_scale(weights, features)
        for cues in [term_cues(self.terms_, network, inputs), *windows]:
            yield Cues(cues.part, cues.terms, cues.effects * scale)

    def part_effects(self, weights: np.ndarray, features: NetworkFeatures) -> Iterator[tuple[str, np.ndarray]]:
        return ((cues.part, cues.effects.sum(axis=0)) for cues in self.cues(weights, features))

    def fit_vocabularies(self, features: Shards[NetworkFeatures]) -> None:
        authors, fewest = len(features), FEWEST_AUTHORS
        self.chars_ = choose_vocabulary(ShardedTerms(features, CHARS), fewest, authors, None)
        self.words_ = choose_vocabulary(
            ShardedTerms(features, TOKENS),
            max(fewest, self.min_word_share * authors),
            self.max_word_share * authors,
            self.max_words,
        )
        self.terms_ = [
            choose_vocabulary(
                ShardedTerms(features, block.name),
                max(fewest, self.tfidf_min_authors),
                self.tfidf_max_share * authors,
                self.tfidf_max_terms,
                _WORD if self.tfidf_words_only else "",
            )
            for block in features.load(np.arange(1)).ngrams.blocks
        ]
        self.word_size_ = features.extras.matrix.shape[1] if features.extras else self.word_size
        if self.pad:
            # The longest training document, or the longest window if no document fills it.
            chars = (len(ids) for _, shard in features for ids in _ids(shard.chars, self.chars_))
            words = (len(ids) for _, shard in features for ids in _ids(shard.tokens, self.words_))
            self.char_length_, self.word_length_ = max(*chars, *self.char_windows), max(*words, *self.word_windows)

    def inputs(self, features: NetworkFeatures) -> "Inputs":
        from gp_models.text.network.layers import Inputs

        chars, words = _ids(features.chars, self.chars_), _ids(features.tokens, self.words_)
        if self.pad:
            chars = [_pad_end(ids, self.char_length_, max(self.char_windows)) for ids in chars]
            words = [_pad_end(ids[::-1], self.word_length_, max(self.word_windows))[::-1] for ids in words]
        blocks = [
            terms.tfidf(counts, self.idf_power)
            for terms, counts in zip(self.terms_, features.ngrams.blocks, strict=True)
        ]
        return Inputs(chars, words, blocks)

    def schedule(self) -> "Schedule":
        from gp_models.text.network.training_loop import Schedule

        return Schedule(**{field.name: getattr(self, field.name) for field in fields(Schedule)})

    def new_network(self, vectors: WordVectors | None = None) -> "MultiviewNetwork":
        """An untrained network for the fitted vocabularies, started from these word vectors if any."""
        from gp_models.text.network.layers import MultiviewNetwork, SparseLinear
        from gp_models.text.network.window_max import WindowMax

        chars = WindowMax(len(self.chars_) + 1, self.char_size, self.char_windows, self.filters)
        words = WindowMax(len(self.words_) + 1, self.word_size_, self.word_windows, self.filters)
        terms = SparseLinear(sum(map(len, self.terms_)), self.tfidf_units, self.tfidf_init_scale)
        if vectors:
            rows = positions_in(vectors.keys, self.words_.keys)
            words.embedding.detach().numpy()[1:][rows >= 0] = vectors.matrix[rows[rows >= 0]]
        return MultiviewNetwork(chars, words, terms, self.dense_units, self.dropout, len(self.classes_))

    def _fitted_network(self) -> "MultiviewNetwork":
        import torch

        from gp_models.system.devices import best_device

        if (network := getattr(self, "_network", None)) is None:
            with torch.random.fork_rng([]):
                network = self.new_network()
            network.load_state_dict(
                {name: torch.as_tensor(array) for name, array in self.weights_.items()}, assign=True
            )
            self._network = network.to(best_device())
        return network


def _ids(sequences: Sequences, vocabulary: Vocabulary) -> list[np.ndarray]:
    """Unknown symbols are dropped, and 0 is kept for padding."""
    rows = positions_in(vocabulary.keys, sequences.keys)
    return sequences.encode(np.where(rows < 0, rows, rows + 1))


def _pad_end(ids: np.ndarray, length: int, window: int) -> np.ndarray:
    """As good as padding to `length`: past one whole window of padding, more only repeats the same scores."""
    return np.concatenate([ids, np.zeros(window, ids.dtype)])[:length]


MULTIVIEW = View(
    "A neural network that reads characters, words and word frequencies.",
    NetworkExtractor,
    NetworkHead,
    cost=Cost(0.3, 0.3, 11),
    quick=False,
)
