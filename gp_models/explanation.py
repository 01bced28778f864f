"""What a model relies on, overall and for one author. Effects are in log-odds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TypedDict

import numpy as np

from gp_models.core.author import Author
from gp_models.core.batches import author_batches
from gp_models.core.task import ANSWER
from gp_models.per_language import PerLanguageModel, TextScores
from gp_models.pretrained.outputs import PhotoResults, Pretrained
from gp_models.profiler import Profiler
from gp_models.profiles.pronouns import OTHER, stated_pronouns
from gp_models.view import Cues, Features, Head

_MOST_PASSAGES = 150


class Term(TypedDict):
    """`view` is the JSON key for the part of a head that holds the term, such as `token:2`."""

    view: str
    label: str
    term: str
    effect: float


class Passage(TypedDict):
    text: str
    effect: float


# Positive effects speak for the label in "for". "answer" is the author's row of predictions.
AuthorExplanation = TypedDict(
    "AuthorExplanation",
    {"answer": dict[str, Any], "for": str, "views": dict[str, float], "passages": list[Passage], "terms": list[Term]},
)


def top_terms(model: PerLanguageModel, count: int = 12) -> list[Term]:
    """Per part and label, the `count` terms that speak most for that label. Empty for a model without any."""
    return _top_terms(chain(model.weighted_heads(), model.weighted_other_heads()), count, None)


def _top_terms(
    heads: Iterable[tuple[str, Head, np.ndarray]], count: int, features: dict[str, Features] | None, slope: float = 1
) -> list[Term]:
    merged: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for view, head, weights in heads:
        for cues in head.cues(weights, features[view] if features else None):
            for label, effects in zip(head.classes_, _against_the_rest(cues.effects).T, strict=True):
                for term, effect in _strongest(cues, effects, 3 * count):
                    merged[cues.part or view, str(label)][term] += slope * effect
    return [
        Term(view=part, label=label, term=term, effect=effect)
        for (part, label), effects in merged.items()
        for term, effect in islice(sorted(effects.items(), key=lambda item: -item[1]), count)
    ]


def explain_author(
    profiler: Profiler, author: Author, count: int, photos: PhotoResults | None = None
) -> AuthorExplanation:
    """The answer, and the parts of the model, the passages and the terms behind it."""
    answer = profiler.predict([author], photos).to_dict("records")[0]
    likeliest = max(profiler.labels, key=lambda label: answer[f"p_{label}"])
    result: AuthorExplanation = {"answer": answer, "for": likeliest, "views": {}, "passages": [], "terms": []}
    (author,) = profiler.with_languages([author])
    if stated_pronouns([author]) == [OTHER] and not answer[profiler.task.columns[ANSWER]]:
        return result
    on_top = profiler.untrained_effects(author, likeliest, photos)
    if not profiler.serves(author):
        return result | {"views": on_top}
    model = profiler.languages[profiler.language_for(author)]
    author, stack = replace(author, lang=model.lang), model.stack
    final = np.array([answer[f"p_{label}"] for label in stack.classes])
    features, label = model.extract([author], profiler.pretrained()), int(final.argmax())
    text = model.score_text([author], features)

    by_text = _log_odds(text.probabilities[0] if text.lengths[0] else stack.prior, label)
    by_profile, before_photos = _profile_effects(model, author, text, label) or ({}, by_text)
    by_photos = {"photos": _log_odds(final, label) - sum(on_top.values()) - before_photos} if author.photos else {}
    baseline = before_photos - sum(by_profile.values())
    profile_terms = _profile_terms(model, author, by_profile, bool(text.lengths[0]), count)
    if not text.lengths[0]:
        starting_point = {"baseline": baseline} if by_profile else {}
        return result | {"views": by_profile | by_photos | on_top | starting_point, "terms": profile_terms}
    slope = float(stack.calibration.slope(text.lengths)[0])
    by_part = _part_effects(model, features, likeliest, slope)
    passages = _passages(author.posts)
    effects = slope * _passage_effects(model, author, passages, features, profiler.pretrained())[:, label]
    return result | {
        "views": by_part | by_profile | by_photos | on_top | {"baseline": baseline - sum(by_part.values())},
        "passages": [
            Passage(text=" ".join(passages[row]), effect=float(effects[row]))
            for row in np.argsort(-np.abs(effects), kind="stable")[:count]
        ],
        "terms": _top_terms(model.weighted_heads(), count, features, slope) + profile_terms,
    }


def _profile_effects(
    model: PerLanguageModel, author: Author, text: TextScores, label: int
) -> tuple[dict[str, float], float] | None:
    """What each view of the name and bio adds in turn, and the log-odds after the last. None if there is none."""
    if not (fusion := model.stack.fusion):
        return None
    scores = model.other_scores([replace(author, photos=())], Pretrained())
    if not (present := [view for view, values in scores.items() if not np.isnan(values).all()]):
        return None
    log_odds = []
    for count in range(len(present) + 1):
        counted = model.joined({view: values * (view in present[:count]) for view, values in scores.items()})
        log_odds.append(_log_odds(fusion.probabilities(text.probabilities, counted)[0, 0], label))
    return dict(zip(present, np.diff(log_odds).tolist(), strict=True)), log_odds[-1]


def _profile_terms(
    model: PerLanguageModel, author: Author, views: Iterable[str], has_text: bool, count: int
) -> list[Term]:
    features = {view: model.other_views[view].extractor(model.lang).extract([author], Pretrained()) for view in views}
    heads = [(view, head, weights) for view, head, weights in model.weighted_other_heads(has_text) if view in features]
    return _top_terms(heads, count, features)


def _part_effects(model: PerLanguageModel, features: dict[str, Features], label: str, slope: float) -> dict[str, float]:
    effects: dict[str, float] = defaultdict(float)
    for view, head, weights in model.weighted_heads():
        for part, scores in head.part_effects(weights, features[view]) if label in head.classes_ else ():
            column = np.searchsorted(head.classes_, label)
            effects[model.part_name(view, part)] += slope * float(_against_the_rest(scores[None])[0, column])
    return dict(effects)


def _passage_effects(
    model: PerLanguageModel,
    author: Author,
    passages: list[tuple[str, ...]],
    features: dict[str, Features],
    pretrained: Pretrained,
) -> np.ndarray:
    """[passages, labels]: how far the stacked score falls when each passage is left out."""

    def stacked(features: dict[str, Features]) -> np.ndarray:
        by_fit = [np.dstack(scores) @ model.stack.calibration.weights for scores in model.member_scores(features)]
        return _against_the_rest(np.mean(by_fit, axis=0))

    extractors = {view.name: view.extractor(model.lang) for view in model.text_views}
    # Each variant is nearly as long as the author's whole text, so only a few fit in memory at once.
    without = [
        stacked({view: extractors[view].extract_variants(batch, features[view], pretrained) for view in features})
        for batch in author_batches(_without_each_passage(author, passages))
    ]
    return stacked(features) - np.concatenate(without)


def _passages(posts: Iterable[str]) -> list[tuple[str, ...]]:
    """Posts, or the sentences of a single post. Neighbours are taken together where there are very many."""
    parts = [post for post in posts if post.strip()]
    if len(parts) == 1:
        parts = re.split(r"(?<=[.!?؟。])\s+", parts[0])
    size = 1 + (len(parts) - 1) // _MOST_PASSAGES
    return [tuple(parts[start : start + size]) for start in range(0, len(parts), size)]


def _without_each_passage(author: Author, passages: list[tuple[str, ...]]) -> Iterator[Author]:
    for left_out in range(len(passages)):
        yield replace(author, posts=tuple(chain(*passages[:left_out], *passages[left_out + 1 :])))


def _against_the_rest(effects: np.ndarray) -> np.ndarray:
    labels = effects.shape[1]
    return (effects - effects.mean(axis=1, keepdims=True)) * labels / (labels - 1)


def _strongest(cues: Cues, effects: np.ndarray, count: int) -> Iterator[tuple[str, float]]:
    rows = np.flatnonzero(effects > 0)
    if len(rows) > count:
        rows = rows[np.argpartition(-effects[rows], count)[:count]]
    return zip(cues.terms.take(rows).to_pylist(), effects[rows].tolist(), strict=True)


def _log_odds(probabilities: np.ndarray, label: int) -> float:
    wanted, others = np.maximum([probabilities[label], np.delete(probabilities, label).sum()], 1e-300)
    return float(np.log(wanted) - np.log(others))
