"""Ray Data: the photo view's extract over a corpus, cached by content and settings."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

from gp_models.pretrained.photos import OK, PhotoResult, PhotoSettings, read_photo
from gp_models.pretrained.weights import locate, weights_folder
from gp_models.system.files import (
    PathLike,
    as_path,
    batched,
    cache_folder,
    content_hash,
    is_local,
    map_in_threads,
    write_atomically,
)
from pipelines.compute.actors import map_on_actors
from pipelines.compute.options import ComputeOptions
from pipelines.compute.resources import Request
from pipelines.compute.runtime import Runtime
from pipelines.compute.shared_storage import check_workers_see
from pipelines.console import progress
from pipelines.corpus.base import Problems
from pipelines.errors import RunFailed
from pipelines.storage.fingerprint import code_hash, fingerprint

_BATCH = 16
# Starting Ray and loading the models in each actor takes longer than this many photos do in one process.
WORTH_STARTING_RAY = 400


def digest(content: bytes | PhotoResult) -> str | PhotoResult:
    return hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else content


class Photos:
    """A corpus's photo files, each known by its content, or by the result of failing to read it."""

    def __init__(self, paths: Iterable[str]) -> None:
        distinct = list(dict.fromkeys(paths))
        digests = map_in_threads(lambda path: digest(read_photo(path)), distinct)
        self.digests = dict(zip(distinct, digests, strict=True))


class PhotoCache(Mapping[str, PhotoResult]):
    """Results by path. Only the driver touches the cache, so it need not be on shared storage."""

    def __init__(self, photos: Photos, settings: PhotoSettings, weights: PathLike | None) -> None:
        self.digests, self.settings, self.weights = photos.digests, settings, weights_folder(weights)
        # Published weights are pinned by hash in the code. Any others are told apart by their own.
        unpinned = [each for each in settings.weights if photos.digests and not each.sha256]
        hashes = [content_hash(as_path(locate(each, self.weights))) for each in unpinned]
        self._folder = cache_folder() / "photos" / fingerprint(asdict(settings), hashes, code_hash("gp_models.photos"))
        # Plain strings from here on, since making a path object takes longer than reading the file.
        self._storage, self._root = self._folder.fs, self._folder.path
        self._bad: dict[str, str] = {}

    def __getitem__(self, path: str) -> PhotoResult:
        content = self.digests[path]
        if isinstance(content, PhotoResult):
            return content
        result = PhotoResult.from_dict(json.loads(self._storage.cat_file(self._file(content))))
        if result.status != OK:
            self._bad[content] = result.status
        return result

    def __iter__(self) -> Iterator[str]:
        return iter(self.digests)

    def __len__(self) -> int:
        return len(self.digests)

    def missing(self) -> list[str]:
        """One path for each content that has no result yet."""
        by_content = {content: path for path, content in self.digests.items() if isinstance(content, str)}
        known = (map if is_local(self._folder) else map_in_threads)(self._holds, by_content.values())
        return [path for path, is_known in zip(by_content.values(), known, strict=True) if not is_known]

    def store(self, row: Mapping[str, Any]) -> None:
        if row["digest"] != self.digests[path := json.loads(row["path"])]:
            # Caching it would file this result under another photo's content.
            raise RunFailed(f"{path} changed, or a worker could not read it. Run the command again.")
        write_atomically(self._folder.with_segments(self._file(row["digest"])), row["result"])
        if (status := json.loads(row["result"])["status"]) != OK:
            self._bad[row["digest"]] = status

    def report_problems(self) -> list[str]:
        """Warn of the unusable photos, by reason. They are known once `missing` has been asked, and filled in."""
        problems = Problems()
        for path, content in self.digests.items():
            if status := content.status if isinstance(content, PhotoResult) else self._bad.get(content):
                problems.add(f"Photos left out ({status})", path)
        return problems.report()

    def _holds(self, path: str) -> bool:
        try:
            self[path]
        except (FileNotFoundError, ValueError):
            return False
        return True

    def _file(self, content: str) -> str:
        return f"{self._root}/{content[:2]}/{content}.json"


class PhotoWorker:
    """Opens the files itself: Ray's `read_images` fails a whole block on one bad file.

    Paths travel as JSON, because a file's name need not be the valid UTF-8 that Arrow demands.
    """

    def __init__(self, settings: PhotoSettings, weights: str | None) -> None:
        from gp_models.photos.analyzer import PhotoAnalyzer

        self._analyzer = PhotoAnalyzer.load(settings, weights)

    def __call__(self, batch: Mapping[str, Any]) -> dict[str, list[str]]:
        paths = list(map(str, batch["path"]))
        contents = list(map_in_threads(read_photo, map(json.loads, paths)))
        return {
            "path": paths,
            "digest": [str(digest(content)) for content in contents],
            "result": [json.dumps(asdict(result)) for result in self._analyzer.analyze(contents)],
        }


def choose_photo_settings(
    options: ComputeOptions, runtime: Runtime, stored: PhotoSettings | None = None
) -> PhotoSettings:
    if options.detector:
        return PhotoSettings.for_detector(options.detector)
    return stored or PhotoSettings.default(options.gpus_per_worker != 0 and runtime.has_gpu())


def analyzed(
    paths: Iterable[str], options: ComputeOptions, runtime: Runtime, stored: PhotoSettings | None = None
) -> PhotoCache:
    cache = PhotoCache(Photos(paths), choose_photo_settings(options, runtime, stored), options.weights)
    analyze_photos(cache, runtime, options.request)
    return cache


def analyze_photos(cache: PhotoCache, runtime: Runtime, request: Request, *, always_on_ray: bool = False) -> None:
    """Fill in what the cache lacks. Each result is stored as it arrives, so an interrupted run loses none."""
    if not (paths := cache.missing()):
        return
    # Once here, rather than in every actor at the same time, and with a clear error if it fails.
    for weights in cache.settings.weights:
        locate(weights, cache.weights)
    if always_on_ray or runtime.is_cluster or request != Request() or len(paths) >= WORTH_STARTING_RAY:
        rows = _on_ray_data(paths, cache, runtime, request)
    else:
        rows = _in_this_process(paths, cache)
    done = 0
    with progress("Photos", len(paths), lambda: done):
        for batch in rows:
            columns = (dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True))
            done += len(list(map_in_threads(cache.store, columns)))


def _in_this_process(paths: list[str], cache: PhotoCache) -> Iterator[Mapping[str, Any]]:
    worker = PhotoWorker(cache.settings, cache.weights)
    return (worker({"path": map(json.dumps, batch)}) for batch in batched(paths, _BATCH))


def _on_ray_data(
    paths: list[str], cache: PhotoCache, runtime: Runtime, request: Request
) -> Iterator[Mapping[str, Any]]:
    pool = runtime.start().pool(math.ceil(len(paths) / _BATCH), request)
    if runtime.is_cluster:
        given = (as_path(cache.weights) / each.file for each in cache.settings.weights if cache.weights)
        check_workers_see(pool, [paths[0], paths[-1], *(str(file) for file in given if file.is_file())])

    rows = [{"path": json.dumps(path)} for path in paths]
    return map_on_actors("Analysing photos", PhotoWorker, (cache.settings, cache.weights), rows, _BATCH, pool)
