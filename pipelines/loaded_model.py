"""A saved model at work on a corpus. Ray starts only if there are many photos to look at or posts to encode."""

from collections.abc import Iterator, Mapping

import pandas as pd

from gp_models.author import Author
from gp_models.files import PathLike, batched
from gp_models.store import load_profiler
from pipelines.corpus import Corpus
from pipelines.embeddings import EmbeddingCache
from pipelines.features import analyzed
from pipelines.options import ComputeOptions
from pipelines.runtime import Runtime

_ENCODED_AT_ONCE = 10_000


class Prediction:
    """A saved model and a corpus, whose photos and encoded posts are made ready in the caches."""

    def __init__(self, run: PathLike, corpus: Corpus, options: ComputeOptions) -> None:
        self.profiler, self.corpus = load_profiler(run, options.weights), corpus
        self.profiler.embed = embeddings = EmbeddingCache(options.weights)
        encoders = {lang: self.profiler.extractor(lang).encoder_settings() for lang in self.profiler.languages}
        paths: list[str] = []
        for author in corpus if corpus.has_photos or any(encoders.values()) else ():
            # A language that the model lacks should not show only after an hour of photos.
            self.profiler.language_for(author)
            paths += author.photos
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
            for lang in {author.lang for author in authors} - self.profiler.languages.keys():
                model = next(iter(self.profiler.languages))
                self.corpus.found.add(f"Languages read with the model's only one, {model!r}", lang)
            yield authors, table

    def report_problems(self) -> list[str]:
        return self.corpus.found.report() + self.photos.report_problems()
