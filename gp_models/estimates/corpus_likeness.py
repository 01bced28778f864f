"""The test of likeness beside predictions: do these authors write like those whom the model was trained on?"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from gp_models.core.author import Author
from gp_models.core.task import TEXT_ANSWER
from gp_models.estimates.likeness import FEWEST_TESTED, count_tokens
from gp_models.estimates.training_summary import TrainingSummary

NOTE = "the corpus is unlike the training one, so the text's probability may be far off"
# Another genre shows in a sample of this size, which costs a tenth of a second.
_SAMPLE_AUTHORS, _SAMPLE_CHARACTERS = 300, 10_000


class CorpusLikeness:
    """Keeps a sample of each language's authors. It goes by their ids, so the corpus's order changes nothing."""

    def __init__(self, training: Mapping[str, TrainingSummary]) -> None:
        self._training, self._samples = training, defaultdict[str, list[Author]](list)

    def add(self, lang: str, authors: Iterable[Author]) -> None:
        candidates = [*self._samples[lang], *(author for author in authors if author.has_text)]
        self._samples[lang] = sorted(candidates, key=_place_in_draw)[:_SAMPLE_AUTHORS]

    def unlike_languages(self) -> list[str]:
        return [lang for lang in sorted(self._samples) if self._is_unlike(lang)]

    def _is_unlike(self, lang: str) -> bool:
        words = self._training[lang].words
        uses = words.uses(count_tokens(list(map(_thinned, self._samples[lang]))))
        return uses.shape[0] >= FEWEST_TESTED and uses.sum() > 0 and words.is_unlike(words.shift(uses))


def with_unlike_notes(table: pd.DataFrame, is_unlike: pd.Series) -> pd.DataFrame:
    """`table` has predictions. Only an answer from text gets the note."""
    noted = (table["note"] + f"; {NOTE}").str.removeprefix("; ")
    return table.assign(note=table["note"].mask(is_unlike & (table[TEXT_ANSWER] != ""), noted))


def _place_in_draw(author: Author) -> tuple[int, str]:
    return zlib.crc32(author.id.encode(errors="replace")), author.id


def _thinned(author: Author) -> Author:
    every = 1 + author.characters // (2 * _SAMPLE_CHARACTERS)
    return replace(author, posts=tuple(post[:_SAMPLE_CHARACTERS] for post in author.posts[::every]))
