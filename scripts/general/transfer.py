"""How the model does on a corpus that it never saw: each is left out in turn. That also gives the calibration."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gp_models.core.logit import margins_by_label
from gp_models.estimates.reference import Reference
from gp_models.recipe import Recipe
from gp_models.stacking.calibration import Calibration, HeldOutScores
from gp_models.stacking.split import cross_fit
from gp_models.text.features.shorten import size_in_posts
from scripts.general.fitting import fit_head, member_shares
from scripts.general.settings import SEED
from scripts.general.texts import Texts

# For each corpus and label, so that no corpus or label outweighs another.
_CALIBRATION_ROWS, _REFERENCE_AUTHORS = 4000, 150


@dataclass(frozen=True)
class Transfer:
    """`scores` are [rows, labels, members], each from a head that was fitted without the row's corpus."""

    texts: Texts
    scores: np.ndarray

    @classmethod
    def of(cls, texts: Texts, recipe: Recipe) -> Self:
        def score(training: np.ndarray, left_out: np.ndarray) -> np.ndarray:
            return fit_head(texts, training, recipe).scores(texts.ngrams[left_out])

        return cls(texts, cross_fit(texts.corpora, score))

    def calibration(self, corpora: np.ndarray) -> Calibration:
        """A slope for each length of text, fitted on these corpora. The labels are equally likely beforehand.

        No offset is fitted. Each corpus has its own, of either sign, and none of them predicts a new genre's.
        """
        texts, shares = self.texts, member_shares(self.texts.language)
        rows = np.concatenate([texts.balanced(texts.scored(corpus), _CALIBRATION_ROWS) for corpus in corpora])
        scores = (self.centred_scores[rows] @ shares)[:, :, None]
        held_out = HeldOutScores(scores, texts.lengths[rows], texts.targets[rows], texts.is_whole[rows])
        calibration = Calibration.fit(held_out, np.ones((1, 1)), keep_labels=True)
        return replace(calibration, weights=calibration.weights * shares)

    @cached_property
    def centred_scores(self) -> np.ndarray:
        """Without each corpus's offset, which is taken to be linear in the logarithm of the length.

        Only one corpus has long English texts. Its offset under a head of chats alone would flatten the slope there.
        """
        texts, margins = self.texts, self.scores[:, 1] - self.scores[:, 0]
        design = np.vander(np.log1p(texts.lengths), 2)
        for corpus in np.unique(texts.corpora):
            rows, own = texts.balanced(texts.scored(corpus)), texts.corpora == corpus
            margins[own] -= design[own] @ np.linalg.lstsq(design[rows], margins[rows])[0]
        return margins_by_label(margins[:, None])

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Each corpus's `scores` under a calibration that left it out too."""

        def answer(training: np.ndarray, left_out: np.ndarray) -> np.ndarray:
            calibration = self.calibration(np.unique(self.texts.corpora[training]))
            return calibration.probabilities(scores[left_out], self.texts.lengths[left_out])

        return cross_fit(self.texts.corpora, answer)

    def reference(self) -> Reference:
        """For a sample of the authors, with their copies. A corpus takes the place of a fold."""
        texts = self.texts
        by_corpus = list(map(texts.scored, np.unique(texts.corpora)))
        sample = np.concatenate([texts.balanced(rows & texts.is_whole, _REFERENCE_AUTHORS) for rows in by_corpus])
        # Shuffled, so that the saved rows do not follow the authors' order in their corpus.
        owners = np.random.default_rng(SEED).permutation(texts.is_whole.sum())[texts.owners]
        rows = np.flatnonzero(np.isin(texts.owners, sample) & np.any(by_corpus, axis=0))
        rows = rows[np.argsort(owners[rows], kind="stable")]
        sizes = np.array([size_in_posts(texts.authors[row], texts.authors[texts.owners[row]]) for row in rows])
        post_length = float(np.median((texts.lengths[rows] / sizes)[texts.is_whole[rows]]))
        return Reference(
            probabilities=self.probabilities(self.scores)[rows].astype(np.float32),
            sizes=sizes.astype(np.float32),
            targets=texts.targets[rows].astype(np.int16),
            owners=np.unique(owners[rows], return_inverse=True)[1].astype(np.int16),
            folds=texts.corpora[rows].astype(np.int16),
            post_length=post_length,
        )
