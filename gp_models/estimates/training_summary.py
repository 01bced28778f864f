"""What a saved model keeps of its training authors, to tell where it applies, and to estimate shares without labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gp_models.estimates.likeness import WordProfile
from gp_models.estimates.reference import Reference
from gp_models.text.features.shorten import size_in_posts
from gp_models.training.out_of_fold import OutOfFold


@dataclass(frozen=True)
class TrainingSummary:
    """`written_in` has the languages that were identified in the authors' posts, whatever they were tagged with."""

    reference: Reference
    words: WordProfile
    written_in: Sequence[str] = ()

    @classmethod
    def of(cls, fit: OutOfFold) -> Self:
        data, split, texts = fit.data, fit.data.split, fit.texts
        pairs = zip(data.copies, split.copy_authors, strict=True)
        sizes = np.append(data.authors.post_counts, [size_in_posts(copy, data.authors[owner]) for copy, owner in pairs])
        # Shuffled, so that the saved rows do not follow the authors' ids.
        owners = np.random.default_rng(fit.seed).permutation(len(split.labels))[split.row_authors]
        rows = np.flatnonzero(texts.lengths > 0)
        rows = rows[np.argsort(owners[rows], kind="stable")]
        post_length = np.median((texts.lengths[rows] / sizes[rows])[texts.is_whole[rows]])
        reference = Reference(
            fit.probabilities[rows], sizes[rows], texts.targets[rows], owners[rows], split.row_folds[rows], post_length
        )
        words = WordProfile.fit(data.authors, split.targets, len(split.classes), fit.seed)
        return cls(reference, words, data.written_in)
