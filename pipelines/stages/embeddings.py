"""The encoder's stage: each author's embedding, cached by their posts."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from gp_models.core.author import Author
from gp_models.pretrained.encoders import EncoderSettings
from gp_models.pretrained.weights import weights_folder
from gp_models.recipe import Recipe
from gp_models.system.files import PathLike, as_path, batched
from pipelines.compute.jobs import Workload
from pipelines.compute.runtime import Runtime
from pipelines.stages.stage import Stage
from pipelines.storage.fingerprint import code_hash, fingerprint
from pipelines.storage.shard_cache import ShardCache

Posts = tuple[str, ...]
_WORKLOAD = Workload("Encoder", uses_gpu=True, load_seconds=15)
_BATCH, _FEEDS_IN_MEMORY = 8, 10_000


def encoders_of(recipe: Recipe, lang: str) -> list[EncoderSettings]:
    return [settings for view in recipe.views if (settings := view.extractor(lang).encoder_settings())]


class EmbeddingCache:
    """An `Embed` that computes, in this process, only what `fill` or an earlier run has not."""

    def __init__(self, weights: PathLike | None = None) -> None:
        self._weights = weights_folder(weights)
        self._stages: dict[EncoderSettings, Stage[Posts]] = {}

    def __call__(self, settings: EncoderSettings, authors: Sequence[Author]) -> np.ndarray:
        stage, keys = self._stage(settings), [fingerprint(author.posts) for author in authors]
        stage.run({key: author.posts for key, author in zip(keys, authors, strict=True)}, None)
        return np.stack([np.frombuffer(stage.cache[key]["vector"], np.float32) for key in keys])

    def fill(self, recipe: Recipe, by_language: Iterable[tuple[str, Iterable[Author]]], runtime: Runtime) -> None:
        """Encode all that the recipe's views will ask for."""
        wanted = (
            (settings, author.posts)
            for lang, authors in by_language
            for settings in encoders_of(recipe, lang)
            for author in authors
        )
        for batch in batched(wanted, _FEEDS_IN_MEMORY):
            feeds: dict[EncoderSettings, dict[str, Posts]] = {}
            for settings, posts in batch:
                feeds.setdefault(settings, {})[fingerprint(posts)] = posts
            for settings, by_key in feeds.items():
                folder = as_path(settings.name)
                self._stage(settings).run(by_key, runtime, [str(folder / "config.json")] if folder.is_dir() else [])

    def _stage(self, settings: EncoderSettings) -> Stage[Posts]:
        if settings not in self._stages:
            version = settings.identity(self._weights), settings.layers, code_hash("gp_models.text.encoder")
            encode = partial(_encode, settings, self._weights)
            self._stages[settings] = Stage(encode, ShardCache("posts", *version), _WORKLOAD, _BATCH, _characters)
        return self._stages[settings]


def _characters(posts: Posts) -> int:
    return 1 + sum(map(len, posts))


def _encode(settings: EncoderSettings, weights: str | None, feeds: dict[str, Posts]) -> pa.Table:
    from gp_models.text.encoder.embedder import load_embedder

    vectors = load_embedder(settings, weights).embed(list(feeds.values()))
    return pa.table({"key": list(feeds), "vector": [vector.tobytes() for vector in vectors]})
