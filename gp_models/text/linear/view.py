"""The `ngram` view: three linear models on each type of n-gram. docs/models.md explains each."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Self, TypedDict, cast

import numpy as np
from numba import njit
from scipy import sparse

from gp_models.core.logit import margins_by_label
from gp_models.shards.rows import Shards
from gp_models.shards.workspace import Job, Workspace
from gp_models.system.cores import map_on_cores
from gp_models.system.files import batched
from gp_models.text.features.extractors import PostNgramExtractor
from gp_models.text.features.ngrams import NgramBlocks
from gp_models.text.features.vocabulary import Vocabulary
from gp_models.text.linear.lanes import LANES
from gp_models.text.linear.members import MEMBERS, FittedMember, MemberFit, NgramSettings
from gp_models.view import Cost, CrossValidation, Cues, Fit, Head, View, in_columns

# Where the signal is weak, the centroids do best alone.
_BLENDS = ((2, 1, 0), (0, 0, 1))


class _Block(TypedDict):
    """The models on one type of n-gram. Its arrays have a column for each one-vs-rest problem and member."""

    terms: Vocabulary
    scales: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    # They turn a weight into the effect of one use by a typical author.
    typical_factors: np.ndarray


@dataclass
class NgramHead(NgramSettings, Head[NgramBlocks]):
    streams = True

    def learn_from_shards(self, features: Shards[NgramBlocks], targets: np.ndarray) -> None:
        everyone = np.ones(len(targets), bool)
        folds = NgramFolds(lambda seed: self, features, targets, {0: Fit(everyone, ~everyone, keeps_head=True)}, 0)
        folds.results = Workspace().run("Folds", folds.jobs())
        self.feature_types_, self.blocks_ = list(features.common_terms), folds.blocks(0)

    def state(self) -> dict[str, Any]:
        return super().state() | {"blocks_": [_with_floats(block, _compact) for block in self.blocks_]}

    def restore(self, state: Mapping[str, Any]) -> Self:
        return super().restore({**state, "blocks_": [_with_floats(block, _wide) for block in state["blocks_"]]})

    @property
    def members(self) -> list[str]:
        return [name for name in self.feature_types_ for _ in MEMBERS]

    @staticmethod
    def blends(members: int) -> np.ndarray:
        return np.tile(_BLENDS, members // len(MEMBERS)) * len(MEMBERS) / members

    def scores(self, features: NgramBlocks) -> np.ndarray:
        def margins(index: int) -> np.ndarray:
            block = self.blocks_[index]
            products, _ = _products(block["terms"].log_counts(features.block(self.feature_types_[index])), block)
            return _by_member(products + block["intercepts"])

        return margins_by_label(np.concatenate(map_on_cores(margins, range(len(self.blocks_))), axis=2))

    def cues(self, weights: np.ndarray, features: NgramBlocks | None = None) -> Iterator[Cues]:
        for index, (name, block) in enumerate(zip(self.feature_types_, self.blocks_, strict=True)):
            terms, effects = block["terms"].terms, block["weights"] * block["typical_factors"]
            if features is not None:
                row = block["terms"].log_counts(features.block(self.feature_types_[index]))
                terms = terms.take(row.indices)
                effects = block["weights"][row.indices] * row.data[:, None] * _products(row, block)[1]
            by_member = margins_by_label(_by_member(effects))
            stacked = by_member @ weights[index * len(MEMBERS) :][: len(MEMBERS)]
            # The stack may subtract one type to correct the others. Its terms would then seem to mean the opposite.
            if features is not None or np.vdot(stacked, by_member @ _BLENDS[0]) > 0:
                yield Cues(name, terms, stacked)


class NgramFolds(CrossValidation[NgramBlocks]):
    """A job fits one member on one type of n-gram, for up to `LANES` fits that know the same labels."""

    is_joint = True

    def jobs(self) -> dict[str, Job]:
        settings, jobs = cast(NgramHead, self.new_head(self.seed)), {}
        for fits in dict.fromkeys(self._together.values()):
            trains = np.column_stack([self.fits[fit].trains for fit in fits])
            kept = [lane for lane, fit in enumerate(fits) if self.fits[fit].keeps_head]
            for feature_type, terms in self.features.common_terms.items():
                for name, label, member in self._members(fits[0], feature_type):
                    work = MemberFit(settings, self.features, feature_type, member, self.labels == label, trains, kept)
                    jobs[name] = Job(work, cost=terms.uses * MEMBERS[member], release_gil=True)
        return jobs

    def scores(self, fit: int) -> np.ndarray:
        lane, rows = self._together[fit].index(fit), self.fits[fit].scored
        by_type = [
            np.column_stack([self._margins[name][rows, lane] for name, _, _ in self._members(fit, feature_type)])
            for feature_type in self.features.common_terms
        ]
        scores = margins_by_label(np.concatenate(list(map(_by_member, by_type)), axis=2))
        return in_columns(scores, self._classes_of[fit], self.classes)

    def head(self, fit: int) -> Head[NgramBlocks]:
        feature_types = list(self.features.common_terms)
        state = {"classes_": self._classes_of[fit], "feature_types_": feature_types, "blocks_": self.blocks(fit)}
        return self.new_head(self.seed).restore(state)

    def blocks(self, fit: int) -> list[_Block]:
        blocks, lane = [], self._together[fit].index(fit)
        for feature_type, common in self.features.common_terms.items():
            members: list[FittedMember] = [
                self.results[name].loader(str(lane))() for name, _, _ in self._members(fit, feature_type)
            ]
            terms, scales = members[0]["terms"], np.column_stack([member["scales"] for member in members])
            # A score does not change when its weights and scales are divided alike. So they always fit in 16 bits.
            units = scales.max(axis=0, initial=1e-30) / 100
            block = _Block(
                terms=Vocabulary(common.keys[terms], common.spellings.take(terms), members[0]["idf"]),
                scales=scales / units,
                weights=np.column_stack([member["weights"] for member in members]) / units,
                intercepts=np.array([member["intercept"] for member in members]),
                typical_factors=np.array([member["typical_factor"] for member in members]) * units,
            )
            # Rounded, which halves the saved model and changes a score by about a part in ten thousand.
            blocks.append(_with_floats(block, lambda values: _wide(values.astype(np.float16))))
        return blocks

    @cached_property
    def _classes_of(self) -> dict[int, np.ndarray]:
        return {number: self.classes[np.unique(self.targets[fit.trains])] for number, fit in self.fits.items()}

    @cached_property
    def _together(self) -> dict[int, tuple[int, ...]]:
        """For each fit, all those that share its jobs."""
        by_classes = defaultdict(list)
        for fit, classes in self._classes_of.items():
            by_classes[tuple(classes)].append(fit)
        return {fit: tuple(fits) for same in by_classes.values() for fits in batched(same, LANES) for fit in fits}

    def _members(self, fit: int, feature_type: str) -> Iterator[tuple[str, Any, str]]:
        """For each column of a block: its job's name, positive label and member. Two labels make one problem."""
        classes = self._classes_of[fit]
        for (number, label), member in product(enumerate(classes[len(classes) == 2 :]), MEMBERS):
            yield f"{self._together[fit][0]}-{feature_type.replace(':', '')}-{member}-{number}", label, member

    @cached_property
    def _margins(self) -> dict[str, np.ndarray]:
        return {name: result.loader("margins")() for name, result in self.results.items()}


def _with_floats(block: _Block, convert: Callable[[np.ndarray], np.ndarray]) -> _Block:
    terms = replace(block["terms"], idf=convert(block["terms"].idf))
    return block | {"terms": terms, "scales": convert(block["scales"]), "weights": convert(block["weights"])}


def _compact(values: np.ndarray) -> np.ndarray:
    """16 bits, if that loses nothing."""
    return short if np.array_equal(short := values.astype(np.float16), values) else values


def _wide(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32, copy=False)


def _by_member(columns: np.ndarray) -> np.ndarray:
    return columns.reshape(len(columns), columns.shape[1] // len(MEMBERS), len(MEMBERS))


def _products(rows: sparse.csr_array, block: _Block) -> tuple[np.ndarray, np.ndarray]:
    return _normalized_products(rows.data, rows.indices, rows.indptr, block["weights"], block["scales"])


@njit(cache=True, nogil=True, fastmath=True)
def _normalized_products(
    values: np.ndarray, columns: np.ndarray, bounds: np.ndarray, weights: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`x @ weights / norm(x * scales)` for each row and each column of those two, and the inverse norms."""
    products = np.zeros((len(bounds) - 1, weights.shape[1]))
    factors = np.zeros_like(products)
    for row in range(len(products)):
        for model in range(weights.shape[1]):
            product = square = 0.0
            for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
                column = np.uint32(columns[entry])
                product += values[entry] * weights[column, model]
                square += (values[entry] * scales[column, model]) ** 2
            factors[row, model] = square**-0.5 if square > 0 else 0
            products[row, model] = product * factors[row, model]
    return products, factors


NGRAM = View(
    "Linear models on word and character n-grams.",
    PostNgramExtractor,
    NgramHead,
    cross_validation=NgramFolds,
    cost=Cost(1.1, 0, 14),
    stacked=True,
    space="ngram",
)
