"""The photos' stage: each photo's faces and embedding, cached by its content and the settings."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa

from gp_models.pretrained.photos import OK, Face, PhotoResult, PhotoSettings, read_photo
from gp_models.pretrained.weights import locate, weights_folder
from gp_models.system.files import PathLike, as_path, batched, content_hash, map_in_threads
from pipelines.compute.jobs import Workload, run_jobs
from pipelines.compute.runtime import Runtime
from pipelines.corpus.base import Problems
from pipelines.errors import RunFailed
from pipelines.stages.stage import Stage
from pipelines.storage.fingerprint import code_hash
from pipelines.storage.shard_cache import ShardCache

if TYPE_CHECKING:
    from gp_models.photos.analyzer import PhotoAnalyzer

# By path: the hash of a photo's content, or the result of failing to read it.
Digests = Mapping[str, str | PhotoResult]
# Not timed, since that would load the networks in the driver too.
_WORKLOAD = Workload("Photos", uses_gpu=True, load_seconds=1, seconds=0.08)
_HASHING = Workload("Hashes", is_stream=True)
_BATCH, _HASHED_AT_ONCE = 16, 256
_FACE = pa.struct({"box": pa.list_(pa.float64()), "score": pa.float64(), "p_female": pa.float64()})
_SCHEMA = pa.schema({"key": pa.string(), "status": pa.string(), "faces": pa.list_(_FACE), "scene": pa.binary()})


def digest(content: bytes | PhotoResult) -> str | PhotoResult:
    return hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else content


def photo_digests(paths: Iterable[str], runtime: Runtime) -> Digests:
    """On a cluster, the workers read the photos."""
    distinct, found = list(dict.fromkeys(paths)), dict[str, str | PhotoResult]()
    if runtime.is_cluster and len(distinct) > _HASHED_AT_ONCE:
        for digests in run_jobs(_digests, list(batched(distinct, _HASHED_AT_ONCE)), _HASHING, runtime):
            found.update((path, content) for path, content in digests.items() if isinstance(content, str))
    # A photo is unreadable only if this process cannot read it either. If just a worker cannot, that is refused later.
    found.update(_digests([path for path in distinct if path not in found]))
    return {path: found[path] for path in distinct}


def _digests(paths: list[str]) -> Digests:
    return dict(zip(paths, map_in_threads(lambda path: digest(read_photo(path)), paths), strict=True))


class PhotoCache(Mapping[str, PhotoResult]):
    """Results by path, once it is filled."""

    def __init__(self, digests: Digests, settings: PhotoSettings, weights: PathLike | None) -> None:
        self.digests, self.settings, self._weights = digests, settings, weights_folder(weights)
        # Published weights are pinned by hash in the code. Any others are told apart by their own.
        unpinned = [published for published in settings.weights if digests and not published.sha256]
        hashes = [content_hash(as_path(locate(published, self._weights))) for published in unpinned]
        code = code_hash("gp_models.photos"), code_hash("gp_models.pretrained")
        self._cache = ShardCache("photos", asdict(settings), hashes, code)

    def __getitem__(self, path: str) -> PhotoResult:
        if isinstance(content := self.digests[path], PhotoResult):
            return content
        row = self._cache[content]
        return PhotoResult(row["status"], [Face(**face) for face in row["faces"]], row["scene"])

    def __iter__(self) -> Iterator[str]:
        return iter(self.digests)

    def __len__(self) -> int:
        return len(self.digests)

    def fill(self, runtime: Runtime) -> None:
        stage = Stage(_Analysis(self.settings, self._weights), self._cache, _WORKLOAD, _BATCH)
        missing = stage.missing({content: path for path, content in self.digests.items() if isinstance(content, str)})
        if not (paths := list(missing.values())):
            return
        # Once here, rather than in every actor at the same time, and with a clear error if it fails.
        for published in self.settings.weights:
            locate(published, self._weights)
        given = (as_path(self._weights) / published.file for published in self.settings.weights if self._weights)
        stage.run(missing, runtime, [paths[0], paths[-1], *(str(file) for file in given if file.is_file())])

    def report_problems(self) -> list[str]:
        """Warn of the unusable photos, by reason."""
        problems = Problems()
        for path, result in self.items():
            if result.status != OK:
                problems.add(f"Photos left out ({result.status})", path)
        return problems.report()


@dataclass
class _Analysis:
    """Opens the files itself: Ray's `read_images` fails a whole block on one bad file."""

    settings: PhotoSettings
    weights: str | None

    @cached_property
    def _analyzer(self) -> "PhotoAnalyzer":
        from gp_models.photos.analyzer import PhotoAnalyzer

        return PhotoAnalyzer.load(self.settings, self.weights)

    def __call__(self, paths: dict[str, str]) -> pa.Table:
        contents = list(map_in_threads(read_photo, paths.values()))
        for (key, path), content in zip(paths.items(), contents, strict=True):
            if digest(content) != key:
                # Caching it would file this result under another photo's content.
                raise RunFailed(f"{path} changed, or a worker could not read it. Run the command again.")
        results = zip(paths, self._analyzer.analyze(contents), strict=True)
        return pa.Table.from_pylist([{"key": key, **asdict(result)} for key, result in results], _SCHEMA)


def analyzed_photos(digests: Digests, runtime: Runtime, trained_with: PhotoSettings | None = None) -> PhotoCache:
    """With the user's detector, or else the model's, or else the best that the machines allow."""
    options = runtime.options
    settings = PhotoSettings.for_detector(options.detector) if options.detector else trained_with
    settings = settings or PhotoSettings.default(options.gpus_per_worker != 0 and runtime.has_gpu())
    photos = PhotoCache(digests, settings, options.weights)
    photos.fill(runtime)
    return photos
