"""A trained model of one or more languages: what `load` returns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from upath import UPath

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.core.batches import author_batches
from gp_models.core.label_spelling import parse_labels
from gp_models.core.task import ANSWER, PHOTOS_ANSWER, TEXT_ANSWER, Task
from gp_models.errors import InputError
from gp_models.estimates.training_summary import TrainingSummary
from gp_models.per_language import PerLanguageModel, TextScores
from gp_models.photos.faces_view import FaceCounts
from gp_models.pretrained.outputs import Embed, PhotoResults, Pretrained
from gp_models.pretrained.photos import PhotoResult, PhotoSettings, read_photo
from gp_models.recipe import Recipe
from gp_models.stacking.answers import Answers, Evidence
from gp_models.system.files import PathLike, batched

if TYPE_CHECKING:
    from gp_models.photos.analyzer import PhotoAnalyzer

_PHOTO_BATCH = 32


@dataclass
class Profiler:
    """`run` is the path that was loaded, and `folder` holds the model's files. See `Pretrained` for the last two."""

    recipe: Recipe
    task: Task
    languages: dict[str, PerLanguageModel]
    training: dict[str, TrainingSummary]
    photo_settings: PhotoSettings
    seed: int
    run: UPath | None = None
    folder: UPath | None = None
    weights: PathLike | None = None
    embed: Embed | None = None

    @property
    def labels(self) -> list[str]:
        return sorted({str(label) for model in self.languages.values() for label in model.stack.classes})

    def predict(
        self,
        authors: Iterable[Author],
        photos: PhotoResults | None = None,
        *,
        min_confidence: float = 0.0,
        prior: Mapping[str, float] | None = None,
    ) -> pd.DataFrame:
        """A row per author, in their order. Photos are analysed here unless their results are given.

        An answer less likely than `min_confidence` is left empty, as is that for a language which the model lacks.
        `prior` gives the labels' shares among these authors, where they are known to differ from the training corpus's.
        """
        tables = [table for _, table in self.predict_batches(authors, photos, min_confidence, prior)]
        if not tables:
            raise InputError("There are no authors to predict for.")
        return pd.concat(tables, ignore_index=True).rename(columns=self.task.columns)

    def predict_batches(
        self,
        authors: Iterable[Author],
        photos: PhotoResults | None = None,
        min_confidence: float = 0.0,
        prior: Mapping[str, float] | None = None,
    ) -> Iterator[tuple[list[Author], pd.DataFrame]]:
        """`predict` for more authors than fit in memory. The columns of answers are not yet named after the task."""
        if not 0 <= min_confidence <= 1:
            raise InputError(f"`min_confidence=` is a probability from 0 to 1, such as 0.7, not {min_confidence:g}.")
        shares = self._checked_prior(prior) if prior else None
        for batch in author_batches(authors):
            results = self._analyze_photos(list(filter(self.serves, batch))) if photos is None else photos
            tables = []
            for lang, rows in self.by_language(batch).items():
                served = [batch[row] for row in rows]
                answers = self.answer(lang, served, results, shares).with_confidence(min_confidence)
                tables.append(prediction_table(served, lang, answers, self.labels).set_axis(rows))
            if others := [row for row, author in enumerate(batch) if not self.serves(author)]:
                tables.append(self._undetermined([batch[row] for row in others], shares).set_axis(others))
            yield batch, pd.concat(tables).sort_index()

    def by_language(self, authors: Sequence[Author]) -> dict[str, np.ndarray]:
        """The rows that each language's model serves. Those that none does are missing."""
        langs = np.array([self.language_for(author) if self.serves(author) else "" for author in authors])
        return {str(lang): np.flatnonzero(langs == lang) for lang in np.unique(langs) if lang}

    def pretrained(self, photos: PhotoResults | None = None) -> Pretrained:
        return Pretrained({} if photos is None else photos, self.embed, self.weights)

    def score_text(self, lang: str, authors: Sequence[Author]) -> TextScores:
        model = self.languages[lang]
        authors = [author if author.lang == lang else replace(author, lang=lang) for author in authors]
        return model.score_text(authors, model.extract(authors, self.pretrained()))

    def answer(
        self, lang: str, authors: Sequence[Author], photos: PhotoResults, prior: dict[str, float] | None = None
    ) -> Answers:
        model = self.languages[lang]
        answers = model.answer(authors, self.score_text(lang, authors), self.pretrained(photos))
        return answers.with_prior(model.stack.prior, model.stack.shares(prior)) if prior else answers

    def serves(self, author: Author) -> bool:
        """Whether a model fits this author's language. A single model also fits where either language is unknown."""
        is_lone = len(self.languages) == 1
        return author.lang in self.languages or (is_lone and UNKNOWN_LANGUAGE in (author.lang, *self.languages))

    def language_for(self, author: Author) -> str:
        """Which of the models serves an author. Ask `serves` first."""
        if not self.serves(author):
            raise InputError(f"Author {author.id} has {self.why_not_served(author)}.")
        return author.lang if author.lang in self.languages else next(iter(self.languages))

    def why_not_served(self, author: Author) -> str:
        known = ", ".join(self.languages)
        if author.lang == UNKNOWN_LANGUAGE:
            return f"no named language, where the model needs one of: {known}"
        return f"a language that the model lacks ({author.lang}, while it knows {known})"

    def _undetermined(self, authors: Sequence[Author], prior: dict[str, float] | None) -> pd.DataFrame:
        """As for an author without text, the probabilities are the labels' shares."""
        classes, count = np.array(self.labels), len(authors)
        shares = np.zeros(len(classes))
        for model in self.languages.values():
            shares[np.searchsorted(classes, model.stack.classes)] += model.stack.shares(prior or {})
        unread = np.full((count, len(classes)), np.nan)
        evidence = Evidence(unread, FaceCounts.of([replace(author, photos=()) for author in authors], {}))
        answers = Answers.of(evidence, classes, np.full(count, ""), unread, shares / len(self.languages))
        notes = np.array([self.why_not_served(author) for author in authors])
        return prediction_table(authors, UNKNOWN_LANGUAGE, replace(answers, notes=notes), self.labels)

    def _checked_prior(self, given: Mapping[str, float]) -> dict[str, float]:
        """The shares, under the model's own spelling of each label."""
        meanings, prior = parse_labels(map(str, given)), dict[str, float]()
        for name, share in given.items():
            label = name if name in self.labels else meanings[str(name)]
            if label is None or label not in self.labels:
                raise InputError(f"`prior=` names {name!r}. Write one of the model's labels: {', '.join(self.labels)}.")
            if label in prior:
                raise InputError(f"`prior=` names {label} twice. Give each label one share.")
            prior[label] = share
        rest = 1 - sum(prior.values())
        adds_up = abs(rest) < 0.011 if len(prior) == len(self.labels) else rest > 0
        if not (adds_up and all(0 < share < 1 for share in prior.values())):
            raise InputError("`prior=` takes shares between 0 and 1 that add up to 1, such as female=0.3,male=0.7.")
        return prior

    def _analyze_photos(self, authors: Sequence[Author]) -> PhotoResults:
        results: dict[str, PhotoResult] = {}
        for paths in batched((photo for author in authors for photo in author.photos), _PHOTO_BATCH):
            results.update(zip(paths, self._analyzer.analyze(list(map(read_photo, paths))), strict=True))
        return results

    @cached_property
    def _analyzer(self) -> "PhotoAnalyzer":
        from gp_models.photos.analyzer import PhotoAnalyzer

        return PhotoAnalyzer.load(self.photo_settings, self.weights)


def prediction_table(authors: Sequence[Author], lang: str, answers: Answers, labels: Sequence[str]) -> pd.DataFrame:
    """`labels` are those of all languages."""
    by_label, faces = dict(zip(answers.classes, answers.probabilities.T, strict=True)), answers.evidence.faces
    skipped = (f"unusable photos: {count}" if count else "" for count in faces.unusable)
    return pd.DataFrame(
        {
            "author": [author.id for author in authors],
            "lang": [lang if author.lang == UNKNOWN_LANGUAGE else author.lang for author in authors],
            ANSWER: answers.combined,
            **{f"p_{label}": by_label.get(label, 0.0) for label in labels},
            TEXT_ANSWER: answers.text,
            PHOTOS_ANSWER: answers.photos,
            "faces": faces.total,
            "note": ["; ".join(filter(None, notes)) for notes in zip(answers.notes, skipped, strict=True)],
        }
    )
