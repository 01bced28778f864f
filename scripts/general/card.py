"""The model's card, from the figures of the corpora that were left out."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from pipelines.scoring.diagnostics import calibration
from pipelines.scoring.intervals import Dependence
from pipelines.scoring.metrics import roc_auc
from scripts.general.settings import FEWEST_AUTHORS, LANGUAGES
from scripts.general.texts import CLASSES
from scripts.general.transfer import Transfer

Row = dict[str, str | int | float]

_LENGTHS = (1, 100, 500, 2000, 5000, np.inf)
_FEWEST_TEXTS = 100

_CARD = """\
# `general`

The built-in model of gender-profiler. It estimates whether an author of English or Spanish text is female or male,
with linear models on words, pairs of words and runs of four or five characters.
`python -m scripts.build_general` writes it and this card. The manual's page on `general` has its method, and its
figures on tweets, which it was not trained on.

## Sources and terms

**The English model is for non-commercial research only**, as its largest corpus is. Cite the sources of the language
that you use.

{sources}

The model holds only terms that {fewest} or more authors used. `seen.safetensors` holds hashes of a few passages of each
training author, with no text, id or label. Someone who has an author's text can tell from it that it was trained on.

## By genre

Each corpus is scored by a model that was trained and calibrated without it. That model knows less than the shipped
one: without the blogs it has only chats, and in Spanish it has a single genre.

Both labels count equally, so chance is .5. The calibration error is the expected one of the likelier label, in ten
bins. It is also given at the corpus's own shares of the labels, and once the corpus's lean to one label is removed,
which takes labelled authors.

{genres}

## By length

The same models, on the authors and on shortened copies of them.

{lengths}

## Limits

- A whole genre can lean to one label: formal writing is taken for men's. "Called female" shows by how much, since it
  should be .5. The probabilities are then too confident. Do not count the answers to estimate a group's share of women.
- A few sentences say little. Use the probabilities, which take both labels as equally likely beforehand.
- It knows two labels, and cannot recognise a non-binary author or an organisation.
- It learned what its authors wrote about, stereotypes included. The blog corpus was published in 2006, and the
  Spanish authors are learners and members of parliament.
- It is for research on groups. Do not use it to decide anything about a person.
"""


def card(genres: Sequence[Row], lengths: Sequence[Row]) -> str:
    sources: list[Row] = [
        {"Corpus": source.name, "Language": language.name, "Source": source.citation, "Terms": source.terms}
        for language in LANGUAGES
        for source in language.sources
    ]
    return _CARD.format(sources=_table(sources), fewest=FEWEST_AUTHORS, genres=_table(genres), lengths=_table(lengths))


def by_genre(transfer: Transfer) -> Iterator[Row]:
    texts = transfer.texts
    probabilities, centred = map(transfer.probabilities, (transfer.scores, transfer.centred_scores))
    for number, source in enumerate(texts.language.sources):
        authors = texts.scored(number) & texts.is_whole
        rows = texts.balanced(authors)
        yield {
            "Left out": source.name,
            "Genre": source.genre,
            "Authors": int(authors.sum()),
            "Median letters": int(np.median(texts.lengths[authors])),
            **_figures(probabilities[rows], texts.targets[rows]),
            "At its own shares": _calibration_error(probabilities[authors], texts.targets[authors]),
            "Without its lean": _calibration_error(centred[rows], texts.targets[rows]),
        }


def by_length(transfer: Transfer) -> Iterator[Row]:
    texts, probabilities = transfer.texts, transfer.probabilities(transfer.scores)
    for number, source in enumerate(texts.language.sources):
        for least, limit in pairwise(_LENGTHS):
            chosen = texts.scored(number) & (texts.lengths >= least) & (texts.lengths < limit)
            if chosen.sum() >= _FEWEST_TEXTS:
                rows = texts.balanced(chosen)
                yield {
                    "Left out": source.name,
                    "Letters": f"{least:,} or more" if limit == np.inf else f"{least:,} to {limit - 1:,}",
                    "Texts": int(chosen.sum()),
                    **_figures(probabilities[rows], texts.targets[rows]),
                }


def _figures(probabilities: np.ndarray, targets: np.ndarray) -> Row:
    table = pd.DataFrame(probabilities, columns=[f"p_{label}" for label in CLASSES]).assign(truth=CLASSES[targets])
    answers = probabilities.argmax(axis=1)
    return {
        "Accuracy": float(np.mean(answers == targets)),
        "AUC": roc_auc(table, Dependence.none(len(table)))[0] or np.nan,
        "Called female": float(np.mean(answers == 0)),
        "Calibration error": _calibration_error(probabilities, targets),
    }


def _calibration_error(probabilities: np.ndarray, targets: np.ndarray) -> float:
    return calibration(probabilities.max(axis=1), probabilities.argmax(axis=1) == targets)["error"]


def _table(rows: Sequence[Row]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(_cell, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(value: str | int | float) -> str:
    if isinstance(value, float):
        return f"{value:.3f}".removeprefix("0")
    return f"{value:,}" if isinstance(value, int) else value
