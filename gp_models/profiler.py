"""Views and fusion together: what `load` returns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.core.batches import author_batches
from gp_models.core.label_spelling import parse_labels
from gp_models.errors import InputError
from gp_models.language_model import LanguageModel, Reading
from gp_models.photos.scenes import Scenes
from gp_models.photos.vote import FaceCounts
from gp_models.pretrained.encoders import Embed, LocalEmbedder
from gp_models.pretrained.photos import PhotoResult, PhotoSettings, read_photo
from gp_models.recipe import Recipe
from gp_models.stacking.fusion import Answers, Evidence
from gp_models.system.files import PathLike, batched

if TYPE_CHECKING:
    from gp_models.photos.analyzer import PhotoAnalyzer

PhotoResults = Mapping[str, PhotoResult]
_PHOTO_BATCH = 32


@dataclass
class Profiler:
    recipe: Recipe
    languages: dict[str, LanguageModel]
    photo_settings: PhotoSettings
    seed: int
    weights: PathLike | None = None
    embed: Embed | None = None

    @property
    def labels(self) -> list[str]:
        return sorted({str(label) for model in self.languages.values() for label in model.classes})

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
        return pd.concat(tables, ignore_index=True)

    def predict_batches(
        self,
        authors: Iterable[Author],
        photos: PhotoResults | None = None,
        min_confidence: float = 0.0,
        prior: Mapping[str, float] | None = None,
    ) -> Iterator[tuple[list[Author], pd.DataFrame]]:
        """`predict` for more authors than fit in memory."""
        if not 0 <= min_confidence <= 1:
            raise InputError(f"--min-confidence is a probability from 0 to 1, such as 0.7, not {min_confidence:g}.")
        if prior:
            prior = self._checked_prior(prior)
        for batch in author_batches(authors):
            results = self._analyze_photos(list(filter(self.serves, batch))) if photos is None else photos
            tables = []
            for lang, rows in self.by_language(batch).items():
                own = [batch[row] for row in rows]
                answers = self.answer(lang, own, self.read(lang, own), results, prior).with_confidence(min_confidence)
                tables.append(prediction_table(own, lang, answers, self.labels).set_axis(rows))
            if others := [row for row, author in enumerate(batch) if not self.serves(author)]:
                tables.append(self._undetermined([batch[row] for row in others], prior).set_axis(others))
            yield batch, pd.concat(tables).sort_index()

    def by_language(self, authors: Sequence[Author]) -> dict[str, np.ndarray]:
        """The rows that each language's model serves. Those that none does are missing."""
        langs = np.array([self.language_for(author) if self.serves(author) else "" for author in authors])
        return {str(lang): np.flatnonzero(langs == lang) for lang in np.unique(langs) if lang}

    def extractor(self, lang: str) -> Any:
        self.embed = self.embed or LocalEmbedder(self.weights)
        return self.recipe.extractor(lang).using(self.embed)

    def read(self, lang: str, authors: Sequence[Author]) -> Reading:
        """The text's view alone."""
        authors = [author if author.lang == lang else replace(author, lang=lang) for author in authors]
        return self.languages[lang].read(authors, self.extractor(lang).transform(authors))

    def answer(
        self,
        lang: str,
        authors: Sequence[Author],
        reading: Reading,
        photos: PhotoResults,
        prior: Mapping[str, float] | None = None,
    ) -> Answers:
        """All views together."""
        model = self.languages[lang]
        evidence = reading.evidence(FaceCounts.of(authors, photos), self.recipe.settings["keep_labels"])
        if model.level and model.level.fusion:
            answers = model.level.fusion.decide(evidence, Scenes.of(authors, photos), model.classes, model.prior)
        else:
            answers = self.recipe.rule().decide(evidence, model.classes, model.prior)
        return answers.with_prior(model.prior, model.shares(prior)) if prior else answers

    def serves(self, author: Author) -> bool:
        """Whether there is a model for this author. Where either side names no language, a lone model will do."""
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
            return f"no named language (the model knows {known}: name one with --lang)"
        return f"a language that the model lacks ({author.lang}, while it knows {known})"

    def _undetermined(self, authors: Sequence[Author], prior: Mapping[str, float] | None) -> pd.DataFrame:
        """As for an author without text, the probabilities are the labels' shares."""
        classes, count = np.array(self.labels), len(authors)
        shares = np.zeros(len(classes))
        for model in self.languages.values():
            shares[np.searchsorted(classes, model.classes)] += model.shares(prior or {}) / len(self.languages)
        unread = np.full((count, len(classes)), np.nan)
        evidence = Evidence(unread, FaceCounts.of([replace(author, photos=()) for author in authors], {}))
        answers = Answers.of(evidence, classes, np.full(count, ""), unread, shares)
        notes = np.array([self.why_not_served(author) for author in authors])
        return prediction_table(authors, UNKNOWN_LANGUAGE, replace(answers, notes=notes), self.labels)

    def _checked_prior(self, given: Mapping[str, float]) -> dict[str, float]:
        """The shares, under the model's own spelling of each label."""
        meanings, prior = parse_labels(map(str, given)), dict[str, float]()
        for name, share in given.items():
            label = name if name in self.labels else meanings[str(name)]
            if label is None or label not in self.labels:
                raise InputError(f"--prior names {name!r}. Write one of the model's labels: {', '.join(self.labels)}.")
            if label in prior:
                raise InputError(f"--prior names {label} twice. Give each label one share.")
            prior[label] = share
        rest = 1 - sum(prior.values())
        adds_up = abs(rest) < 0.011 if len(prior) == len(self.labels) else rest > 0
        if not (adds_up and all(0 < share < 1 for share in prior.values())):
            raise InputError("--prior takes shares between 0 and 1 that add up to 1, such as female=0.3,male=0.7.")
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
            "gender": answers.combined,
            **{f"p_{label}": by_label.get(label, 0.0) for label in labels},
            "gender_text": answers.text,
            "gender_photos": answers.photos,
            "faces": faces.total,
            "note": ["; ".join(filter(None, notes)) for notes in zip(answers.notes, skipped, strict=True)],
        }
    )
