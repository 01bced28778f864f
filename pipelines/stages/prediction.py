"""Running a trained model on a corpus. Ray starts only if there are many photos to analyse or posts to encode."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.errors import InputError
from gp_models.profiler import Profiler
from gp_models.saving.model_folder import load_profiler
from gp_models.system.files import PathLike, batched
from pipelines.compute.options import ComputeOptions
from pipelines.compute.runtime import Runtime
from pipelines.corpus import Corpus
from pipelines.stages.embeddings import EmbeddingCache, encoders_of
from pipelines.stages.photos import analyzed_photos, photo_digests

# A run's folder, or what `gp_models.load` made of one.
Model = PathLike | Profiler
_ENCODED_AT_ONCE = 10_000


def as_profiler(model: Model) -> Profiler:
    return model if isinstance(model, Profiler) else load_profiler(model)


class Prediction:
    """A model and a corpus, whose photos and encoded posts are made ready in the caches."""

    def __init__(self, profiler: Profiler, corpus: Corpus, options: ComputeOptions) -> None:
        # Every author would be undetermined, which would hide that only --lang is missing.
        if not profiler.serves(Author("")) and all(author.lang == UNKNOWN_LANGUAGE for author in corpus):
            known = ", ".join(profiler.languages)
            raise InputError(f"No language is named in {corpus.source}. Pass --lang with one of: {known}.")
        options = replace(options, weights=options.weights or profiler.weights)
        embeddings = EmbeddingCache(options.weights)
        self.profiler, self.corpus = replace(profiler, weights=options.weights, embed=embeddings), corpus
        digests = photo_digests(photo for author in (corpus if corpus.has_photos else ()) for photo in author.photos)
        has_encoder = any(encoders_of(profiler.recipe, lang) for lang in profiler.languages)
        with Runtime(options) as runtime:
            self.photos = analyzed_photos(digests, runtime, profiler.photo_settings)
            for authors in batched(corpus if has_encoder else (), _ENCODED_AT_ONCE):
                by_language = profiler.by_language(authors).items()
                embeddings.fill(
                    profiler.recipe, ((lang, [authors[row] for row in rows]) for lang, rows in by_language), runtime
                )

    def batches(
        self, min_confidence: float = 0.0, prior: Mapping[str, float] | None = None
    ) -> Iterator[tuple[list[Author], pd.DataFrame]]:
        for authors, table in self.profiler.predict_batches(self.corpus, self.photos, min_confidence, prior):
            for author in authors:
                if not self.profiler.serves(author):
                    reason = self.profiler.why_not_served(author)
                    self.corpus.problem_log.add(f"Authors who are undetermined for {reason}", author.id)
                elif (lang := self.profiler.language_for(author)) != author.lang:
                    self.corpus.problem_log.add(f"Languages read with the model's only one, {lang!r}", author.lang)
            yield authors, table

    def report_problems(self) -> list[str]:
        return self.corpus.problem_log.report() + self.photos.report_problems()
