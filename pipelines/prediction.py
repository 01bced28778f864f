"""Using a saved model, and finding faces. Ray starts only if there are many photos to look at."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from gp_models.author import Author
from gp_models.errors import InputError
from gp_models.files import PathLike, as_path, batched, files_under, reachable, valid_text
from gp_models.photos.results import PhotoSettings
from pipelines import metrics
from pipelines.corpus import Authors, Corpus, as_corpus
from pipelines.features import PhotoCache, Photos, analyze_photos, choose_photo_settings
from pipelines.options import ComputeOptions
from pipelines.outputs import check_table_name, write_pan, write_table
from pipelines.run_folder import is_run_file
from pipelines.runtime import Runtime
from pipelines.shared_storage import refuse_job_folder

_FACES_SCHEMA = pa.schema(
    {"photo": pa.string(), "status": pa.string()}
    | dict.fromkeys(("faces", "female", "male"), pa.int64())
    | {
        "boxes": pa.list_(pa.list_(pa.float64())),
        "scores": pa.list_(pa.float64()),
        "p_female": pa.list_(pa.float64()),
    }
)


def predict(
    run: PathLike, corpus: Authors, output: PathLike, *, format: str = "table", **options: Any
) -> dict[str, Any]:
    """Write a row per author, or PAN's XML, and return the counts. `options` are those of `ComputeOptions`."""
    target, authors = reachable(output), as_corpus(corpus)
    refuse_job_folder(target)
    if format not in ("table", "pan"):
        raise InputError(f"There is no format {format!r}. Pass --format pan, or leave it out to write a table.")
    if format == "table":
        check_table_name(target)
    if target.resolve() == as_path(authors.source).resolve():
        raise InputError(f"{target} is the corpus itself. Choose another -o.")
    if is_run_file(target):
        raise InputError(f"{target} is part of a saved run. Choose another -o.")
    prediction, counts = _Prediction(run, authors, ComputeOptions(**options)), Counter[str]()

    def tables() -> Iterator[pd.DataFrame]:
        for _, table in prediction.batches():
            counts.update(table["gender"])
            yield table

    (write_pan if format == "pan" else write_table)(target, tables())
    return {
        "authors": counts.total(),
        "undetermined": counts.pop("", 0),
        "labels": dict(sorted(counts.items())),
        "output": str(target),
        "problems": prediction.report_problems(),
    }


def evaluate(run: PathLike, corpus: Authors, **options: Any) -> dict[str, Any]:
    """Score a saved model on a corpus's labelled authors. `options` are those of `ComputeOptions`."""
    prediction = _Prediction(run, as_corpus(corpus).labelled(), ComputeOptions(**options))
    known, tables = prediction.profiler.labels, []
    for authors, table in prediction.batches():
        truth, photos = [author.label for author in authors], [len(author.photos) for author in authors]
        tables.append(table.assign(truth=truth, photos=photos))
        for label in sorted(set(map(str, truth)) - set(known)):
            prediction.corpus.found.add("Labels that the model lacks, whose authors count as wrong", label)
    return {
        "model": prediction.profiler.recipe.name,
        "languages": {
            lang: metrics.score(rows, rows["photos"].any()) for lang, rows in pd.concat(tables).groupby("lang")
        },
        "problems": prediction.report_problems(),
    }


def faces(folder: PathLike, output: PathLike, **options: Any) -> dict[str, Any]:
    """Write a row for each file below a folder, and return the counts. `options` are those of `ComputeOptions`."""
    root, target = reachable(folder), reachable(output)
    refuse_job_folder(target)
    check_table_name(target)
    files = [file for file in files_under(root) if file != target] if root.is_dir() else []
    if not files:
        raise InputError(f"There are no photos in {root}. Name a folder that holds some, at any depth.")
    results, counts = _analyze(map(str, files), ComputeOptions(**options)), Counter[str]()

    def rows() -> Iterator[dict[str, Any]]:
        for file in files:
            result = results[str(file)]
            found = {"faces": len(result.faces), "female": result.female, "male": result.male}
            counts.update(found, photos=1)
            yield {
                "photo": valid_text("/".join(file.parts[len(root.parts) :])),
                "status": result.status,
                **found,
                "boxes": [face.box for face in result.faces],
                "scores": [face.score for face in result.faces],
                "p_female": [face.p_female for face in result.faces],
            }

    write_table(target, map(pd.DataFrame, batched(rows(), 2000)), _FACES_SCHEMA)
    return {
        **counts,
        "detector": results.settings.detector,
        "output": str(target),
        "problems": results.report_problems(),
    }


def _analyze(paths: Iterable[str], options: ComputeOptions, stored: PhotoSettings | None = None) -> PhotoCache:
    with Runtime(options.address) as runtime:
        cache = PhotoCache(Photos(paths), choose_photo_settings(options, runtime, stored), options.weights)
        analyze_photos(cache, runtime, options.request)
    return cache


class _Prediction:
    def __init__(self, run: PathLike, corpus: Corpus, options: ComputeOptions) -> None:
        from gp_models.store import load_profiler

        self.profiler, self.corpus = load_profiler(run), corpus
        paths: list[str] = []
        for author in corpus if corpus.has_photos else ():
            # A language that the model lacks should not show only after an hour of photos.
            self.profiler.language_for(author)
            paths += author.photos
        self._photos = _analyze(paths, options, self.profiler.photo_settings)

    def batches(self) -> Iterator[tuple[list[Author], pd.DataFrame]]:
        for authors, table in self.profiler.predict_batches(self.corpus, self._photos):
            for lang in {author.lang for author in authors} - self.profiler.languages.keys():
                model = next(iter(self.profiler.languages))
                self.corpus.found.add(f"Languages read with the model's only one, {model!r}", lang)
            yield authors, table

    def report_problems(self) -> list[str]:
        return self.corpus.found.report() + self._photos.report_problems()
