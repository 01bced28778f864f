"""Fits the state of an `NgramHead` by ridge regression.

`ngram`'s own solver takes no weights for rows, which are needed here to balance each corpus.
"""

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd, row_norms

from gp_models.recipe import Recipe
from gp_models.text.features.normalize import POST_END
from gp_models.text.features.vocabulary import Vocabulary, choose_vocabulary, inverse_frequencies
from gp_models.text.linear.members import MEMBERS
from gp_models.view import Head
from scripts.general.settings import FEWEST_AUTHORS, SEED, Block, Language, Member
from scripts.general.texts import CLASSES, Texts

# How often a post ends depends on the genre, and on whether a table holds all posts in one cell.
_WITHIN_A_POST = f"^[^{POST_END}]*$"


def fit_head(texts: Texts, rows: np.ndarray, recipe: Recipe) -> Head:
    """`rows` is a mask. The head knows nothing of the other rows, not even their terms."""
    blocks = texts.language.blocks
    state = {
        "classes_": CLASSES,
        "feature_types_": [block.features for block in blocks],
        "blocks_": [_fit_block(texts, rows, block) for block in blocks],
    }
    return recipe.text_views[0].head(SEED).restore(state)


def member_shares(language: Language) -> np.ndarray:
    """The weight of each of the head's members in the model's score."""
    shares = [
        block.members[name].share if name in block.members else 0 for block in language.blocks for name in MEMBERS
    ]
    return np.array(shares) / sum(shares)


def _fit_block(texts: Texts, rows: np.ndarray, block: Block) -> dict[str, np.ndarray | Vocabulary]:
    is_whole, row_weights, targets = texts.is_whole[rows], texts.weights[rows], texts.targets[rows]
    # Copies are left out here, so that a term's users are distinct authors.
    counts = texts.whole_counts.term_sources()[block.features][rows[texts.is_whole]]
    terms = choose_vocabulary(counts, FEWEST_AUTHORS, np.inf, block.most_terms, _WITHIN_A_POST)
    matrix = terms.log_counts(texts.ngrams.block(block.features)[rows])
    by_label = (np.eye(len(CLASSES))[targets] * (row_weights * is_whole)[:, None]).astype(np.float32)
    users = (_with_values(matrix, np.ones_like(matrix.data)).T @ by_label).T
    idf = inverse_frequencies(users.sum(axis=0), by_label.sum())

    scales, weights = np.zeros((2, len(terms), len(MEMBERS)))
    typical_factors = np.zeros(len(MEMBERS))
    for name, member in block.members.items():
        contrast = np.abs(np.log((users[0] + member.smoothing) / (users[1] + member.smoothing)))
        scale = idf**member.idf_power * contrast**member.contrast_power
        # A score does not depend on the scales' unit. In this one, scales and weights fit in 16 bits.
        scale *= 100 / scale.max()
        scaled, column = _with_values(matrix, matrix.data * scale[matrix.indices]), list(MEMBERS).index(name)
        typical_factors[column] = 1 / np.median(row_norms(scaled)[is_whole])
        coefficients = _regress(normalize(scaled, copy=False), 2 * targets - 1, row_weights, is_whole, member)
        scales[:, column], weights[:, column] = scale, scale * coefficients
    return {
        "terms": Vocabulary(terms.keys, terms.terms, idf.astype(np.float16)),
        "scales": scales.astype(np.float16),
        "weights": weights.astype(np.float16),
        "intercepts": np.zeros(len(MEMBERS)),
        "typical_factors": typical_factors,
    }


def _regress(
    matrix: sparse.csr_array, signs: np.ndarray, row_weights: np.ndarray, is_whole: np.ndarray, member: Member
) -> np.ndarray:
    """A coefficient per term. There is no intercept, so a text without any known term leans neither way."""
    ridge = Ridge(member.penalty, fit_intercept=False, solver="sparse_cg", tol=1e-3)
    if not member.topics:
        return ridge.fit(matrix, signs, row_weights).coef_
    vectors = _term_vectors(matrix[is_whole], member.topics)
    return vectors @ ridge.fit(matrix @ vectors, signs, row_weights).coef_


def _term_vectors(matrix: sparse.csr_array, dimensions: int) -> np.ndarray:
    """Latent semantic analysis. A rare word then gets about the weight of the words that it occurs with."""
    _, sizes, directions = randomized_svd(matrix, dimensions, n_iter=2, random_state=SEED)
    # The first direction says only how common a term is.
    vectors = normalize(directions[1:].T * np.sqrt(sizes[1:]))
    vectors -= vectors.mean(axis=0)
    # The penalty expects rows of about unit length.
    return vectors / np.sqrt(np.mean(row_norms(matrix @ vectors, squared=True)))


def _with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
