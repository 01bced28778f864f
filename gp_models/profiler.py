"""Views and fusion together: what `load` returns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gp_models.author import UNKNOWN_LANGUAGE, Author
from gp_models.errors import InputError
from gp_models.files import PathLike, batched
from gp_models.fusion import Answers, Evidence
from gp_models.photos.results import PhotoResult, PhotoSettings, read_photo
from gp_models.photos.vote import FaceCounts
from gp_models.recipe import Recipe
from gp_models.text.head import text_probabilities

if TYPE_CHECKING:
    from gp_models.photos.analyzer import PhotoAnalyzer

PhotoResults = Mapping[str, PhotoResult]
_AUTHOR_BATCH = 1000
_PHOTO_BATCH = 32


@dataclass
class LanguageModel:
    """One language's heads, whose probabilities are averaged, with its labels and their training shares."""

    heads: list[Any]
    classes: np.ndarray
    prior: np.ndarray


@dataclass
class Profiler:
    recipe: Recipe
    languages: dict[str, LanguageModel]
    photo_settings: PhotoSettings
    seed: int
    weights: PathLike | None = None

    @property
    def labels(self) -> list[str]:
        return sorted({str(label) for model in self.languages.values() for label in model.classes})

    def predict(self, authors: Iterable[Author], photos: PhotoResults | None = None) -> pd.DataFrame:
        """A row per author, in their order. Photos are analysed here unless their results are given."""
        tables = [table for _, table in self.predict_batches(authors, photos)]
        if not tables:
            raise InputError("There are no authors to predict for.")
        return pd.concat(tables, ignore_index=True)

    def predict_batches(
        self, authors: Iterable[Author], photos: PhotoResults | None = None
    ) -> Iterator[tuple[list[Author], pd.DataFrame]]:
        """`predict` for more authors than fit in memory."""
        for batch in batched(authors, _AUTHOR_BATCH):
            if not all(isinstance(author, Author) for author in batch):
                raise InputError("Expected authors, from pipelines.read_corpus or made with gp_models.Author.")
            langs = np.array([self.language_for(author) for author in batch])
            results = self._analyze_photos(batch) if photos is None else photos
            tables = []
            for lang in map(str, np.unique(langs)):
                rows = np.flatnonzero(langs == lang)
                tables.append(self._predict_language(lang, [batch[row] for row in rows], results).set_axis(rows))
            yield batch, pd.concat(tables).sort_index()

    def language_for(self, author: Author) -> str:
        """Which of the models serves an author. Where either side names no language, a lone model does."""
        if author.lang in self.languages:
            return author.lang
        if len(self.languages) == 1 and UNKNOWN_LANGUAGE in (author.lang, *self.languages):
            return next(iter(self.languages))
        known = ", ".join(self.languages)
        if author.lang == UNKNOWN_LANGUAGE:
            raise InputError(f"No language is named for author {author.id}. Pass --lang with one of: {known}.")
        raise InputError(
            f"Author {author.id} writes in {author.lang!r}, but the model only knows: {known}. "
            "Pick one of those with --lang, or train on that language."
        )

    def _predict_language(self, lang: str, authors: list[Author], photos: PhotoResults) -> pd.DataFrame:
        model = self.languages[lang]
        features = self.recipe.extractor().transform([replace(author, lang=lang) for author in authors])
        text = np.mean([text_probabilities(head, features, model.classes) for head in model.heads], axis=0)
        text[[not author.has_text for author in authors]] = np.nan
        evidence = Evidence(text, FaceCounts.of(authors, photos))
        answers = self.recipe.fusion().decide(evidence, model.classes, model.prior)
        return prediction_table(authors, lang, answers, evidence.faces, model.classes, self.labels)

    def _analyze_photos(self, authors: Sequence[Author]) -> PhotoResults:
        results: dict[str, PhotoResult] = {}
        for paths in batched((photo for author in authors for photo in author.photos), _PHOTO_BATCH):
            results.update(zip(paths, self._analyzer.analyze(list(map(read_photo, paths))), strict=True))
        return results

    @cached_property
    def _analyzer(self) -> "PhotoAnalyzer":
        from gp_models.photos.analyzer import PhotoAnalyzer

        return PhotoAnalyzer.load(self.photo_settings, self.weights)


def prediction_table(
    authors: Sequence[Author],
    lang: str,
    answers: Answers,
    faces: FaceCounts,
    classes: np.ndarray,
    labels: Sequence[str],
) -> pd.DataFrame:
    """`classes` are this language's labels, and `labels` those of all languages."""
    by_label = dict(zip(classes, answers.probabilities.T, strict=True))
    skipped = (f"unusable photos: {count}" if count else "" for count in faces.unusable)
    return pd.DataFrame(
        {
            "author": [author.id for author in authors],
            "lang": [lang if author.lang == UNKNOWN_LANGUAGE else author.lang for author in authors],
            "gender": answers.combined,
            **{f"p_{label}": by_label.get(label, 0.0) for label in labels},
            "gender_text": answers.text,
            "gender_photos": answers.photos,
            "faces": faces.total,
            "note": ["; ".join(filter(None, notes)) for notes in zip(answers.notes, skipped, strict=True)],
        }
    )
