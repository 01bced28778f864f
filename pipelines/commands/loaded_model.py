"""A saved model at work on a corpus. Ray starts only if there are many photos to look at or posts to encode."""

from collections.abc import Iterator, Mapping

import pandas as pd

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.errors import InputError
from gp_models.saving.model_folder import load_profiler
from gp_models.system.files import PathLike, batched
from pipelines.compute.options import ComputeOptions
from pipelines.compute.runtime import Runtime
from pipelines.corpus import Corpus
from pipelines.stages.embeddings import EmbeddingCache
from pipelines.stages.photos import analyzed

_ENCODED_AT_ONCE = 10_000


class Prediction:
    """A saved model and a corpus, whose photos and encoded posts are made ready in the caches."""

    def __init__(self, run: PathLike, corpus: Corpus, options: ComputeOptions) -> None:
        self.profiler, self.corpus = load_profiler(run, options.weights), corpus
        # One --lang would settle this, where answering nobody would only hide it.
        if not self.profiler.serves(Author("")) and all(author.lang == UNKNOWN_LANGUAGE for author in corpus):
            known = ", ".join(self.profiler.languages)
            raise InputError(f"No language is named in {corpus.source}. Pass --lang with one of: {known}.")
        self.profiler.embed = embeddings = EmbeddingCache(options.weights)
        encoders = {lang: self.profiler.extractor(lang).encoder_settings() for lang in self.profiler.languages}
        paths = [photo for author in corpus for photo in author.photos] if corpus.has_photos else []
        with Runtime(options.address) as runtime:
            self.photos = analyzed(paths, options, runtime, self.profiler.photo_settings)
            for authors in batched(corpus if any(encoders.values()) else (), _ENCODED_AT_ONCE):
                by_language = self.profiler.by_language(authors).items()
                wanted = [(encoders[lang], [authors[row] for row in rows]) for lang, rows in by_language]
                embeddings.fill(wanted, runtime, options.request)

    def batches(
        self, min_confidence: float = 0.0, prior: Mapping[str, float] | None = None
    ) -> Iterator[tuple[list[Author], pd.DataFrame]]:
        for authors, table in self.profiler.predict_batches(self.corpus, self.photos, min_confidence, prior):
            for author in authors:
                if not self.profiler.serves(author):
                    reason = self.profiler.why_not_served(author)
                    self.corpus.found.add(f"Authors who are undetermined for {reason}", author.id)
                elif (lang := self.profiler.language_for(author)) != author.lang:
                    self.corpus.found.add(f"Languages read with the model's only one, {lang!r}", author.lang)
            yield authors, table

    def report_problems(self) -> list[str]:
        return self.corpus.found.report() + self.photos.report_problems()
