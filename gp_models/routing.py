"""Which of a model's languages reads an author."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.estimates.likeness import count_tokens
from gp_models.estimates.training_summary import TrainingSummary
from gp_models.text.language import identify_languages, sample_of

_WORD = re.compile(r"[^\W\d_]+")
# A language's commonest tokens make up about half of its words, and at most a third of a neighbouring language's.
_LEAST_COMMON_SHARE, _FEWEST_WORDS = 0.45, 6


@dataclass(frozen=True)
class Router:
    """`training` is by the models' languages. One of them is "und" if it was trained on untagged authors."""

    training: Mapping[str, TrainingSummary]

    def model_for(self, lang: str) -> str | None:
        """A single model also fits an author of unknown language, and an untagged one the languages that it saw."""
        if lang in self.training:
            return lang
        if len(self.training) > 1:
            return None
        (only,) = self.training
        fits_untagged = only == UNKNOWN_LANGUAGE and lang in (self._written_in(only) or [lang])
        return only if lang == UNKNOWN_LANGUAGE or fits_untagged else None

    def why_none(self, lang: str) -> str:
        named = (self._written_in(name) if name == UNKNOWN_LANGUAGE else [name] for name in self.training)
        known = ", ".join(dict.fromkeys(chain.from_iterable(named)))
        if lang == UNKNOWN_LANGUAGE:
            return "too little text to tell the language"
        return f"a language that the model lacks ({lang}, while it knows {known})"

    def tagged(self, authors: Sequence[Author]) -> list[Author]:
        """Each untagged author under the model for the language of their posts or, without one, under that language."""
        # A tag such as "english" says nothing to an untagged model, which knows its languages only by their codes.
        has_untagged_model = UNKNOWN_LANGUAGE in self.training
        rows = [
            row
            for row, author in enumerate(authors)
            if author.lang == UNKNOWN_LANGUAGE or (has_untagged_model and not self.model_for(author.lang))
        ]
        expected = {code for name in self.training for code in (name, *self._written_in(name))}
        identified = identify_languages([authors[row] for row in rows], expected)
        tags = {row: self._tag(lang) for row, lang in zip(rows, identified, strict=True) if lang != UNKNOWN_LANGUAGE}
        # The identifier errs on slang and lists of words, so a model's own vocabulary may overrule a refusal.
        if refused := [row for row in rows if not self.model_for(tags.get(row, authors[row].lang))]:
            by_words = self._by_common_words([authors[row] for row in refused])
            tags |= {row: name for row, name in zip(refused, by_words, strict=True) if name}
        # An author keeps their own tag unless another finds them a model.
        tags = {row: tag for row, tag in tags.items() if authors[row].lang == UNKNOWN_LANGUAGE or self.model_for(tag)}
        return [author.with_language(tags.get(row, author.lang)) for row, author in enumerate(authors)]

    def _tag(self, identified: str) -> str:
        """A model may go by another name than its language's code. A single one of no known language takes all."""
        if identified in self.training:
            return identified
        writers = (name for name in self.training if identified in self._written_in(name))
        takes_all = len(self.training) == 1 and not any(map(self._written_in, self.training))
        return next(writers, UNKNOWN_LANGUAGE if takes_all else identified)

    def _by_common_words(self, authors: Sequence[Author]) -> list[str]:
        """For each author, the model whose commonest words make up much of their text, or ""."""
        words = [_WORD.findall(sample_of(author.posts)) for author in authors]
        counts, totals = count_tokens([Author("", posts=(" ".join(own),)) for own in words]), list(map(len, words))
        common = np.array([training.words.uses(counts)[:, :-1].sum(axis=1) for training in self.training.values()])
        is_clear = common.max(axis=0) >= _LEAST_COMMON_SHARE * np.maximum(totals, _FEWEST_WORDS)
        return np.where(is_clear, np.array(list(self.training))[common.argmax(axis=0)], "").tolist()

    def _written_in(self, name: str) -> Sequence[str]:
        """Where no language was identified or recorded, a two-letter name is taken at its word."""
        return self.training[name].written_in or ([name] if len(name) == 2 else [])
