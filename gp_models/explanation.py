"""What a model relies on, overall and for one author. Effects are in log-odds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from gp_models.core.author import Author
from gp_models.core.batches import author_batches
from gp_models.core.head import Cues, member_scores
from gp_models.language_model import LanguageModel
from gp_models.profiler import Profiler

_MOST_PASSAGES = 150


def top_terms(model: LanguageModel, count: int = 12, features: Any = None, slope: float = 1) -> list[dict[str, Any]]:
    """Per view and label, the `count` terms that speak most for that label. Empty for a head without any."""
    merged: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for head in model.heads:
        for cues in head.cues(model.calibration(head).weights, features):
            for label, effects in zip(head.classes_, _against_the_rest(cues.effects).T, strict=True):
                for term, effect in _strongest(cues, effects, 3 * count):
                    merged[cues.view, str(label)][term] += slope * effect / len(model.heads)
    return [
        {"view": view, "label": label, "term": term, "effect": effect}
        for (view, label), effects in merged.items()
        for term, effect in islice(sorted(effects.items(), key=lambda item: -item[1]), count)
    ]


def explain_author(profiler: Profiler, author: Author, count: int, photos: Any = None) -> dict[str, Any]:
    """The answer, and the views, passages and terms behind it. Positive effects speak for the label in `for`."""
    answer = profiler.predict([author], photos).to_dict("records")[0]
    if not profiler.serves(author):
        likeliest = max(profiler.labels, key=lambda label: answer[f"p_{label}"])
        return {"answer": answer, "for": likeliest, "views": {}, "passages": [], "terms": []}
    lang = profiler.language_for(author)
    model, author = profiler.languages[lang], replace(author, lang=lang)
    extractor, final = profiler.extractor(lang), np.array([answer[f"p_{label}"] for label in model.classes])
    features, label = extractor.transform([author]), int(final.argmax())
    reading = model.read([author], features)
    result = {"answer": answer, "for": str(model.classes[label]), "views": {}, "passages": [], "terms": []}

    text = reading.probabilities[0] if reading.lengths[0] else model.prior
    views = {"photos": _log_odds(final, label) - _log_odds(text, label)} if author.photos else {}
    if not reading.lengths[0]:
        return result | {"views": views}
    slope = float(model.calibration(model.heads[0]).slope(reading.lengths)[0])
    by_view = _view_effects(model, features, label, slope)
    views = by_view | views | {"baseline": _log_odds(text, label) - sum(by_view.values())}

    passages = _passages(author.posts)
    # Each variant is nearly as long as the author's whole text, so only a few fit in memory at once.
    batches = author_batches(_without_each_passage(author, passages))
    without = np.concatenate([_stacked(model, extractor.variants(features, batch), label) for batch in batches])
    effects = _stacked(model, features, label) - without
    return result | {
        "views": views,
        "passages": [
            {"text": " ".join(passages[row]), "effect": slope * float(effects[row])}
            for row in np.argsort(-np.abs(effects), kind="stable")[:count]
        ],
        "terms": top_terms(model, count, features, slope),
    }


def _view_effects(model: LanguageModel, features: Any, label: int, slope: float) -> dict[str, float]:
    effects: dict[str, float] = defaultdict(float)
    for head in model.heads:
        for view, own in head.view_effects(model.calibration(head).weights, features):
            if model.classes[label] in head.classes_:
                column = np.searchsorted(head.classes_, model.classes[label])
                effects[view] += slope * float(_against_the_rest(own[None])[0, column]) / len(model.heads)
    return dict(effects)


def _stacked(model: LanguageModel, features: Any, label: int) -> np.ndarray:
    logits = [member_scores(head, features, model.classes) @ model.calibration(head).weights for head in model.heads]
    return _against_the_rest(np.mean(logits, axis=0))[:, label]


def _passages(posts: Iterable[str]) -> list[tuple[str, ...]]:
    """Posts, or the sentences of a lone one. Neighbours are taken together where there are very many."""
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
    own, others = np.maximum([probabilities[label], np.delete(probabilities, label).sum()], 1e-300)
    return float(np.log(own) - np.log(others))
