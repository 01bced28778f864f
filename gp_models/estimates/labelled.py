"""Shares from a labelled random sample, by prediction-powered inference (PPI++).

The model only narrows the interval. So even a poor one gives a valid estimate, unless it was trained on the sample.
"""

import numpy as np

from gp_models.core.logit import centred_log
from gp_models.estimates.estimate import NAME_THE_RUN, Estimate
from gp_models.estimates.shares import DRAWS, Shares

# Values of `sample_labels` that are not a label's index. `UNCODED` is sampled, but skipped or coded unknown.
NOT_SAMPLED, UNCODED = -1, -2
# A truly random sample exceeds the first z-score in one group of five thousand.
_Z_NOT_RANDOM, _Z_TRAINED_ON = 3.7, 2.5
_FEWEST_FOR_SLOPE = 20
# Where the model expects to err on this many of the labelled authors, making no error at all is not chance.
_FEWEST_EXPECTED_ERRORS = 10


def from_sample(
    probabilities: np.ndarray,
    sample_labels: np.ndarray,
    in_training: np.ndarray,
    deleted: int,
    rng: np.random.Generator,
) -> Estimate:
    """The probabilities of authors who are `in_training` must be out-of-fold ones.

    `deleted` rows of the sample are uncoded, and may be anyone's.
    """
    sampled, coded = sample_labels != NOT_SAMPLED, sample_labels >= 0
    if not coded.any():
        return Estimate.withheld("None of these authors is labelled in the sample.", "Draw a larger one.")
    # Training authors are scored by other heads than the rest. That offset cancels about as much as the model gains.
    training_overlap = abs(in_training[sampled].mean() - in_training[~sampled].mean()) if not sampled.all() else 0
    if np.abs(_z_of_sample(probabilities, sampled)).max() > _Z_NOT_RANDOM * (1 + training_overlap / 2):
        return Estimate.withheld(
            f"The labelled authors differ from the others by more than a random sample would. {NAME_THE_RUN}"
        )
    if _z_of_sample((centred_log(probabilities) ** 2).sum(axis=1, keepdims=True), sampled)[0] > _Z_TRAINED_ON:
        # The model is surer of the sample than of the rest, as if it had been trained on it without our knowing.
        training_overlap = 1
    elif _repeats_the_model(probabilities[coded], sample_labels[coded]):
        return Estimate.withheld(
            "Every label is the model's own answer, though it expects to err on many of these authors. "
            f"Predictions cannot serve as labels. {NAME_THE_RUN}"
        )
    shares = from_labelled_sample(probabilities, sample_labels, rng, deleted=deleted, model_weight=1 - training_overlap)
    if not (uncoded := int((sample_labels == UNCODED).sum()) + deleted):
        return Estimate("labelled sample", shares)
    reason = (
        f"The interval allows any label for the {uncoded:,} of {sampled.sum() + deleted:,} sampled authors who were "
        "skipped, deleted or coded unknown, since they may differ from the others."
    )
    return Estimate("labelled sample", shares, reason)


def from_labelled_sample(
    probabilities: np.ndarray,
    sample_labels: np.ndarray,
    rng: np.random.Generator,
    deleted: int = 0,
    model_weight: float = 1,
) -> Shares:
    """A share's lower bound counts no uncoded author as of that label, and its upper bound all of them."""
    sampled, labels = sample_labels != NOT_SAMPLED, probabilities.shape[1]
    population = max(len(sample_labels), sampled.sum() + deleted)
    # Each sampled author's probabilities less the group's mean. A deleted row's are not known.
    deviations = np.pad(probabilities[sampled] - probabilities.mean(axis=0), ((0, deleted), (0, 0)))
    targets = np.pad(sample_labels[sampled], (0, deleted), constant_values=UNCODED)
    truth, uncoded = targets[:, None] == np.arange(labels), (targets == UNCODED)[:, None]

    def bound(outcomes: np.ndarray, prior_hits: float) -> tuple[np.ndarray, np.ndarray]:
        centred_outcomes, centred = outcomes - outcomes.mean(axis=0), deviations - deviations.mean(axis=0)
        slope = (centred_outcomes * centred).sum() / max((centred**2).sum(), 1e-12)
        slope = model_weight * np.clip(slope, 0, 1.5) if len(outcomes) >= _FEWEST_FOR_SLOPE else 0
        least, unsampled = outcomes.sum(axis=0) / population, 1 - len(outcomes) / population
        share = np.clip(outcomes.mean(axis=0) - slope * deviations.mean(axis=0), least, least + unsampled)
        share = np.minimum(share, 1)
        # A normal interval fails for rare labels, so use a beta interval at the effective sample size.
        unexplained = (((centred_outcomes - slope * centred) ** 2).sum() + 1) / ((centred_outcomes**2).sum() + 1)
        effective_size = len(outcomes) / max(unexplained * unsampled, 1e-9)
        draws = rng.beta(
            share * effective_size + prior_hits, (1 - share) * effective_size + 1 - prior_hits, (DRAWS, labels)
        )
        return share, np.clip(draws, least, least + unsampled)

    (among_coded, low), (_, high) = bound(truth * 1.0, 0.25), bound((truth | uncoded) * 1.0, 0.75)
    return Shares.between(among_coded / among_coded.sum(), low, high)


def _z_of_sample(values: np.ndarray, sampled: np.ndarray) -> np.ndarray:
    """Per column, how many standard errors the sample's mean lies above that of all."""
    error = values.std(axis=0) * np.sqrt((1 - sampled.mean()) / sampled.sum())
    return (values[sampled].mean(axis=0) - values.mean(axis=0)) / (error + 1e-9)


def _repeats_the_model(probabilities: np.ndarray, targets: np.ndarray) -> bool:
    expected_errors = (1 - probabilities.max(axis=1)).sum()
    # With one label alone, the model may simply be right by always giving it.
    return (
        expected_errors >= _FEWEST_EXPECTED_ERRORS
        and np.ptp(targets) > 0
        and (probabilities.argmax(axis=1) == targets).all()
    )
