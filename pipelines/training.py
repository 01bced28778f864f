"""The whole run: photos, search, folds, fusion and saving."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from gp_models.author import Author
from gp_models.errors import InputError
from gp_models.files import PathLike, as_path, content_hash
from gp_models.fusion import Evidence
from gp_models.photos.results import PhotoSettings
from gp_models.photos.vote import FaceCounts
from gp_models.profiler import LanguageModel, PhotoResults, Profiler, prediction_table
from gp_models.recipe import Recipe
from gp_models.registry import DEFAULT_MODEL, DEFAULT_TUNED_MODEL
from gp_models.store import profiler_files
from pipelines import metrics
from pipelines.console import say, warn
from pipelines.corpus import Authors, as_corpus
from pipelines.dataset import Dataset, datasets_by_language
from pipelines.features import PhotoCache, Photos, analyze_photos
from pipelines.fingerprint import code_hash, fingerprint
from pipelines.folds import FoldStore, train_folds
from pipelines.outputs import csv_text
from pipelines.report import model_cards, report_page
from pipelines.resources import Request
from pipelines.run_folder import METRICS, PREDICTIONS, REPORT, RunFolder
from pipelines.runtime import Runtime
from pipelines.search import SEARCH_FOLDS, Search, best_trial, search_part
from pipelines.search_space import SearchSpace
from pipelines.shared_storage import check_workers_see
from pipelines.thresholds import search_thresholds


@dataclass(frozen=True)
class Run:
    """A finished run. It can be passed to `gp_models.load` in place of its folder."""

    path: UPath
    metrics: dict[str, Any]

    def __fspath__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `train` and `tune`. They mirror the commands' options."""

    folds: int = 10
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)
    vectors: PathLike | None = None
    detector: str | None = None
    weights: PathLike | None = None
    address: str | None = None
    workers: int | None = None
    gpus_per_worker: float | None = None
    overwrite: bool = False
    # Said in the metrics, the report and the cards, such as that the corpus is synthetic.
    remark: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**31:
            raise InputError(f"--seed must be from 0 to {2**31 - 1}, not {self.seed}.")

    @property
    def overrides(self) -> dict[str, Any]:
        return {**self.settings, **({"vectors": str(as_path(self.vectors))} if self.vectors else {})}


def train(corpus: Authors, output: PathLike, *, model: str = DEFAULT_MODEL, **options: Any) -> Run:
    """Cross-validate a model by author, and save one per language. `options` are those of `Options`."""
    chosen = Options(**options)
    return _Training(corpus, Recipe.configure(model, chosen.overrides), chosen).run(output)


def tune(
    corpus: Authors,
    output: PathLike,
    *,
    model: str = DEFAULT_TUNED_MODEL,
    space: PathLike = "default",
    trials: int = 20,
    **options: Any,
) -> Run:
    """Search settings on half of the authors, then `train` with the best, and score on the other half."""
    if trials < 1:
        raise InputError(f"--trials must be at least 1, not {trials}.")
    chosen = Options(**options)
    pinned = {"final": "best_fold", **chosen.overrides}
    recipe = Recipe.configure(model, pinned)
    return _Training(corpus, recipe, chosen, SearchSpace.load(space, model, pinned), trials).run(output)


class _Training:
    def __init__(
        self,
        corpus: Authors,
        recipe: Recipe,
        options: Options,
        space: SearchSpace | None = None,
        trials: int = 0,
    ) -> None:
        self.recipe, self.options, self.space, self.trials = recipe, options, space, trials
        self.request = Request(options.workers, options.gpus_per_worker)
        self.detector = PhotoSettings.for_detector(options.detector) if options.detector else None
        authors, self.problems = _read_labelled(corpus)
        self.datasets = datasets_by_language(authors, options.folds, options.seed)
        self.parts = [search_part(dataset, options.seed) for dataset in self.datasets] if space else []
        self.photos = Photos(photo for author in authors for photo in author.photos)

    def run(self, output: PathLike) -> Run:
        folder = RunFolder(output, self._fingerprint())
        with folder.claim(self.options.overwrite):
            if folder.is_finished and not self.options.overwrite:
                say(f"{folder.path} already holds this run, so nothing is trained again.")
            else:
                folder.publish(self._results(folder.work, *self._compute(folder.work)))
            return Run(folder.path, json.loads((folder.path / METRICS).read_bytes()))

    def _fingerprint(self) -> str:
        data = [
            fingerprint(each.id, each.lang, each.label, each.posts, [self.photos.digests[p] for p in each.photos])
            for dataset in self.datasets
            for each in dataset.authors
        ]
        files = {file for dataset in self.datasets for file in self.recipe.extractor().files_read(dataset.lang)}
        chosen = self.options.folds, self.options.seed, self.options.detector, self.options.remark
        code = code_hash("gp_models"), code_hash("pipelines")
        return fingerprint(data, sorted(map(content_hash, files)), self.recipe, chosen, self.space, self.trials, code)

    def _compute(self, work: UPath) -> tuple[Recipe, PhotoCache, dict[str, Any] | None]:
        """All that needs Ray. The folds' heads and scores are left in `work`."""
        folds, seed = self.options.folds, self.options.seed
        with Runtime(self.options.address) as runtime:
            if runtime.is_cluster:
                check_workers_see(runtime.start().pool(1, self.request), work=work)
            settings = self.detector or PhotoSettings.default(runtime.has_gpu() and self.request.gpus_per_worker != 0)
            photos = PhotoCache(self.photos, settings, self.options.weights)
            analyze_photos(photos, runtime, self.request, always_on_ray=True)

            recipe, found = self._search(runtime, work, photos) if self.space else (self.recipe, None)
            store = FoldStore(str(work / "folds"), recipe, seed)
            if jobs := sum(not store.has(each.lang, fold) for each in self.datasets for fold in range(folds)):
                features = [dataset.extract(recipe) for dataset in self.datasets]
                train_folds(self.datasets, features, folds, store, runtime.start().pool(jobs, self.request))
        return recipe, photos, found

    def _search(self, runtime: Runtime, work: UPath, photos: PhotoResults) -> tuple[Recipe, dict[str, Any]]:
        assert self.space is not None
        search = Search(self.space, self.parts, work, self.options.seed)
        trials = search.run(self.trials, runtime.start().pool(self.trials, self.request))
        best = best_trial(trials).settings
        # The winner's scores from the search itself, whose heads never saw the authors kept for scoring.
        scored = [(part.split, _evidence(part, search.store(best), SEARCH_FOLDS, photos)) for part in self.parts]
        best = best | search_thresholds(self.space, scored, self.options.seed)
        return self.space.recipe(best), {"best": best, "trials": list(map(asdict, trials))}

    def _results(
        self, work: UPath, recipe: Recipe, photos: PhotoCache, search: dict[str, Any] | None
    ) -> list[tuple[str, bytes | str]]:
        folds, store = self.options.folds, FoldStore(str(work / "folds"), recipe, self.options.seed)
        labels = sorted({str(label) for dataset in self.datasets for label in dataset.split.classes})
        searched = {(part.lang, author.id) for part in self.parts for author in part.authors}
        tables, scores, models = [], {}, {}
        for dataset in self.datasets:
            lang, split, evidence = dataset.lang, dataset.split, _evidence(dataset, store, folds, photos)
            answers = recipe.fusion().decide(evidence, split.classes, split.prior)
            table = prediction_table(dataset.authors, lang, answers, evidence.faces, split.classes, labels)
            table = table.assign(truth=split.labels, fold=split.folds + 1)
            if search:
                table["searched"] = [(lang, author.id) in searched for author in dataset.authors]
            scores[lang] = _score_folds(table, bool(evidence.faces.photos.any()))
            kept = [scores[lang]["best_fold"] - 1] if recipe.settings["final"] == "best_fold" else range(folds)
            models[lang] = LanguageModel([store.head(lang, fold) for fold in kept], split.classes, split.prior)
            tables.append(table)

        profiler = Profiler(recipe.for_saving(), models, photos.settings, self.options.seed)
        summary = {
            "model": recipe.name,
            "folds": folds,
            "seed": self.options.seed,
            "remark": self.options.remark,
            "languages": scores,
            "settings": profiler.recipe.settings,
            "detector": photos.settings.detector,
            "search": search,
            "problems": self.problems + photos.report_problems(),
        }
        return [
            (METRICS, json.dumps(summary, indent=2, ensure_ascii=False)),
            (PREDICTIONS, csv_text(pd.concat(tables))),
            (REPORT, report_page(summary)),
            *model_cards(summary, profiler),
            *profiler_files(profiler),
        ]


def _read_labelled(source: Authors) -> tuple[list[Author], list[str]]:
    corpus = as_corpus(source)
    authors = list(corpus.labelled())
    for problem in corpus.problems:
        warn(problem)
    return authors, corpus.problems


def _evidence(dataset: Dataset, store: FoldStore, folds: int, photos: PhotoResults) -> Evidence:
    text = dataset.split.out_of_fold([store.scores(dataset.lang, fold) for fold in range(folds)])
    return Evidence(text, FaceCounts.of(dataset.authors, photos))


def _score_folds(table: pd.DataFrame, has_photos: bool) -> dict[str, Any]:
    by_fold = [metrics.accuracies(rows, has_photos) for _, rows in table.groupby("fold")]
    unseen = table[~table["searched"]] if "searched" in table else table
    return {
        **metrics.score(unseen, has_photos),
        "authors": len(table),
        "scored": len(unseen),
        "folds": by_fold,
        "best_fold": int(np.argmax([fold["text"] or 0 for fold in by_fold])) + 1,
    }
