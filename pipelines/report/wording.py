"""The plain words that the pages, the model card, the charts and the terminal share."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gp_models.explanation import Term
    from pipelines.scoring.results import FoldScores, Scores, SearchResult

# Each is a sentence when read after its key.
MEANINGS = {
    "Accuracy": "is the share of authors who got the right answer. No answer (undetermined) counts as wrong.",
    "Baseline": "is the accuracy of always answering the commonest label.",
    "A 95% interval": "is the range in which the true figure probably lies. Fewer authors make it wider.",
    "Coverage": "is the share of authors who got an answer.",
    "AUC": "is how often an author with a label gets a higher probability of it than one without. Guessing scores 0.5.",
    "Balanced accuracy": "is the mean recall of the labels, so a rare label counts as much as a common one.",
    "Recall": "is the share of the authors with a label who got that label as their answer.",
    "F-score": "combines recall with how often an answer of each label is right.",
    "Ties best": "says that a score is not significantly worse than the best one.",
    "Confusion": "counts the authors by their true label (rows) and the answer that they got (columns).",
    "Confidence": "is how sure the model is of an answer, as a probability.",
    "Calibration error": "is the mean gap between confidence and accuracy. Ideally the two are equal.",
    "A fold": "is one of the sets into which the authors are split. It is scored by a model trained on the others.",
    "Log-odds": "measure evidence for a label: 0 is none, +0.7 doubles its odds and -0.7 halves them.",
    "Rescued": "authors are right only thanks to the photos. Spoiled ones were right until the photos counted.",
    "Gain": "is the accuracy that a row adds to those above it. Views overlap, so it depends on their order.",
    "A gain's interval": "compares the two models author by author. If it includes 0, the gain may be chance.",
    "An n-gram": "is a short run of words or characters.",
}
_FEATURE_NAMES = {
    "token:1": "words",
    "token:2": "word pairs",
    "token:1-2": "words and word pairs",
    "char:1": "single characters",
    "lower:1": "single lower-cased characters",
    "terms": "counted words or runs of characters",
    "windows of chars": "patterns of characters",
    "windows of words": "patterns of words",
    "ngram": "the n-grams",
    "multiview": "the network",
    "encoder": "the pretrained encoder's reading",
    "name": "the characters of the name",
    "first_name": "the look-up of the first name",
    "bio": "the words of the bio",
    "pronouns": "the stated pronouns",
    "head_start": "the built-in model",
    "faces": "the faces",
    "whole_photos": "the whole photos",
    "face_vote": "the vote of the faces",
    "baseline": "the model's starting point",
}
_SIGNS = {
    "name": "In a name, Ⓐ stands for a run of capitals, ⓐ for one of small letters and ⑨ for a digit.",
    "bio": "In a bio, ♀ also stands for any noun such as mother or girl, and ♂ for any such as father or guy.",
}
_UNITS = {"token": "words", "char": "characters", "lower": "lower-cased characters"}


def plain_features(features: str) -> str:
    """`token:2+char:1-3` -> "word pairs + runs of 1 to 3 characters". It also names the parts of a model."""
    names = []
    for feature in features.split("+"):
        unit, _, lengths = feature.partition(":")
        if feature in _FEATURE_NAMES or unit not in _UNITS:
            names.append(_FEATURE_NAMES.get(feature, feature))
        else:
            names.append(f"runs of {lengths.replace('-', ' to ')} {_UNITS[unit]}")
    return " + ".join(names)


def signs(terms: Sequence["Term"]) -> str:
    """What the signs in the terms of names and bios mean, if there are such terms."""
    return " ".join(meaning for view, meaning in _SIGNS.items() if any(term["view"] == view for term in terms))


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def interval(ends: Sequence[float] | None) -> str:
    return "–" if ends is None else " to ".join(map(figure, ends))


def setting_text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={setting_text(value)}" for name, value in settings.items())


def gain(value: float) -> str:
    return f"{value:+.3f}" if round(value, 3) else figure(0)


def gain_interval(ends: Sequence[float] | None) -> str:
    return "–" if ends is None else " to ".join(map(gain, ends))


def search_outcome(search: "SearchResult") -> str:
    """What the search added, where no table says it."""
    if search["kept_usual"]:
        return "The search kept the model's usual settings, so it added nothing."
    return "The model's usual settings could not be trained, so there is nothing to compare the chosen ones with."


def unused_views(scores: "FoldScores") -> str:
    """A sentence for each text view that has no say in the saved model."""
    return " ".join(
        f"{plain_features(view).capitalize()} made no clear gain on the whole corpus, so its saved weight is 0."
        for view in scores["unused_views"]
    )


def has_photos(*languages: "Scores") -> bool:
    return any(scores["accuracy"]["photos"] is not None for scores in languages)


def has_profiles(*languages: "Scores") -> bool:
    """Whether names or bios changed any answer."""
    return any(scores["changed_by_profile"] for scores in languages)


def verdict(scores: "Scores") -> str | None:
    """A warning, if the scores call for one."""
    if len(scores["labels"]) == 1:
        return "All these authors have one label, so the scores cannot show that the model tells labels apart."
    if not scores["beats_baseline"]:
        return (
            "By AUC and balanced accuracy, the model is not clearly better than guessing. "
            "Do not rely on its answers or its features."
        )
    if scores["mostly_missed"]:
        return (
            "The probabilities beat guessing, but the answers miss most authors labelled "
            f"{' or '.join(scores['mostly_missed'])}. For shares, use the prevalence command."
        )
    return None


def baselines(majority: float, random: float) -> str:
    return (
        f"The baseline of always answering the commonest label has an accuracy of {figure(majority)}, "
        f"and that of answering at random, as often as each label occurs, {figure(random)}."
    )


def ranking_baselines(ranking: Mapping[str, Any]) -> str:
    """`ranking` is one language of a comparison."""
    sentence = baselines(**ranking["baselines"])
    if ranking["metric"] == "accuracy":
        return sentence
    chance = figure(ranking["chance"])
    return f"{sentence} The labels are uneven, so the ranking is by balanced accuracy, where guessing scores {chance}."


def winners_luck(ranking: Mapping[str, Any]) -> str:
    metric, nested = ranking["metric"], ranking["nested"]
    if not nested:
        return "The best score is optimistic, being partly luck, and there are too few authors to correct for that."
    return (
        "The best score is optimistic, being partly luck. On authors who had no say in choosing the winner, "
        f"its {metric.replace('_', ' ')} is {figure(nested[metric])} ({metric_interval(nested, metric)})."
    )


def metric_interval(scores: Mapping[str, float], metric: str) -> str:
    return interval([scores[f"{metric}_low"], scores[f"{metric}_high"]])
