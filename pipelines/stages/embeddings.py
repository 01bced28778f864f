"""Ray Data: the encoder's extract over a corpus, cached by each author's posts."""

import json
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from upath import UPath

from gp_models.core.author import Author
from gp_models.pretrained.encoders import Embeddings, EncoderSettings, LocalEmbedder
from gp_models.pretrained.weights import weights_folder
from gp_models.system.files import PathLike, as_path, batched, cache_folder, map_in_threads, write_atomically
from pipelines.compute.actors import map_on_actors
from pipelines.compute.resources import Request
from pipelines.compute.runtime import Runtime
from pipelines.compute.shared_storage import check_workers_see
from pipelines.console import progress, say
from pipelines.storage.fingerprint import code_hash, fingerprint

_BATCH = 16
_PROBE_CHARACTERS = 30_000
# Starting Ray and loading the encoder in each actor takes about a third of this.
_WORTH_STARTING_RAY_SECONDS = 60


class EmbeddingCache:
    """An `Embed` that computes, in this process, only what `fill` or an earlier run has not."""

    def __init__(self, weights: PathLike | None = None) -> None:
        self._weights = weights_folder(weights)
        self._embed = LocalEmbedder(self._weights)

    def __call__(self, settings: EncoderSettings, authors: Sequence[Author]) -> Embeddings:
        self._compute_here(settings, self._missing(settings, authors))
        contents = map_in_threads(lambda file: file.read_bytes(), self._files(settings, authors))
        vectors = [np.frombuffer(content, np.float32) for content in contents]
        return Embeddings(np.stack(vectors), settings.identity(self._weights))

    def fill(
        self, wanted: Iterable[tuple[EncoderSettings, Sequence[Author]]], runtime: Runtime, request: Request
    ) -> None:
        """Says how long it will take, and stores each result as it arrives, so an interrupted run loses none."""
        jobs: dict[EncoderSettings, dict[UPath, Author]] = {}
        for settings, authors in wanted:
            jobs.setdefault(settings, {}).update(self._missing(settings, authors))
        total = sum(map(len, jobs.values()))
        seconds = sum(self._time_a_few(settings, missing) for settings, missing in jobs.items())
        if not any(jobs.values()):
            return
        if seconds >= 10:
            duration = f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{seconds:.0f} seconds"
            elsewhere = ", and less on the cluster" if runtime.is_cluster else ""
            say(
                f"Encoding {total} texts will take about {duration} on this machine{elsewhere}. The results are cached."
            )
        on_ray = runtime.is_cluster or request != Request() or seconds > _WORTH_STARTING_RAY_SECONDS
        with progress("Encoder", total, lambda: total - sum(map(len, jobs.values()))):
            for settings, missing in jobs.items():
                if missing and on_ray:
                    self._compute_on_ray(settings, missing, runtime, request)
                self._compute_here(settings, missing)

    def _time_a_few(self, settings: EncoderSettings, missing: dict[UPath, Author]) -> float:
        """The seconds that the rest will take. The first author loads the encoder, and is not timed."""
        self._compute_here(settings, missing, 1)
        sizes = np.array([sum(map(len, author.posts)) + 1 for author in missing.values()])
        few, started = int(np.searchsorted(np.cumsum(sizes), _PROBE_CHARACTERS)) + 1, time.monotonic()
        self._compute_here(settings, missing, few)
        return (time.monotonic() - started) * sizes[few:].sum() / max(1, sizes[:few].sum())

    def _compute_here(self, settings: EncoderSettings, missing: dict[UPath, Author], most: int | None = None) -> None:
        for files in batched(list(missing)[:most], _BATCH):
            vectors = self._embed(settings, [missing[file] for file in files]).vectors
            _store(files, vectors, missing)

    def _compute_on_ray(
        self, settings: EncoderSettings, missing: dict[UPath, Author], runtime: Runtime, request: Request
    ) -> None:
        pool, files = runtime.start().pool(math.ceil(len(missing) / _BATCH), request), list(missing)
        if runtime.is_cluster and as_path(settings.name).is_dir():
            check_workers_see(pool, [str(as_path(settings.name) / "config.json")])
        rows = [{"row": str(row), "posts": json.dumps(missing[file].posts)} for row, file in enumerate(files)]
        for batch in map_on_actors("Encoding posts", EncoderWorker, (settings, self._weights), rows, _BATCH, pool):
            _store([files[int(row)] for row in batch["row"]], batch["vector"], missing)

    def _missing(self, settings: EncoderSettings, authors: Sequence[Author]) -> dict[UPath, Author]:
        files = self._files(settings, authors)
        known = map_in_threads(lambda file: file.exists(), files)
        return {file: author for file, author, is_known in zip(files, authors, known, strict=True) if not is_known}

    def _files(self, settings: EncoderSettings, authors: Sequence[Author]) -> list[UPath]:
        version = fingerprint(settings.identity(self._weights), settings.layers, code_hash("gp_models.text.encoder"))
        folder = cache_folder() / "posts" / version
        return [folder / f"{name[:2]}/{name}.f32" for name in (fingerprint(author.posts) for author in authors)]


def _store(files: list[UPath], vectors: np.ndarray, missing: dict[UPath, Author]) -> None:
    for file, vector in zip(files, vectors, strict=True):
        write_atomically(file, vector.astype(np.float32).tobytes())
        missing.pop(file, None)


class EncoderWorker:
    """Posts travel as JSON, because they need not be the valid UTF-8 that Arrow demands."""

    def __init__(self, settings: EncoderSettings, weights: str | None) -> None:
        self._settings, self._embed = settings, LocalEmbedder(weights)

    def __call__(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        authors = [Author("", posts=json.loads(posts)) for posts in batch["posts"]]
        return {"row": batch["row"], "vector": self._embed(self._settings, authors).vectors}
