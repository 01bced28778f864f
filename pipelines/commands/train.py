"""The whole run: features, search, folds, the second level and saving."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache, partial
from typing import Any

import pandas as pd
from upath import UPath

from gp_models.errors import InputError
from gp_models.explanation import top_terms
from gp_models.language_model import LanguageModel
from gp_models.profiler import PhotoResults, Profiler, prediction_table
from gp_models.recipe import Recipe
from gp_models.registry import DEFAULT_MODEL
from gp_models.saving.model_folder import profiler_files
from gp_models.system.files import PathLike
from pipelines.compute.options import Options
from pipelines.compute.runtime import Runtime
from pipelines.compute.shared_storage import check_workers_see
from pipelines.corpus import Authors, as_corpus
from pipelines.corpus.groups import read_groups
from pipelines.corpus.leaks import Traces
from pipelines.report import model_cards, report_page
from pipelines.scoring.fold_scores import score_folds
from pipelines.stages.dataset import reported_datasets
from pipelines.stages.embeddings import EmbeddingCache
from pipelines.stages.folds import FoldStore, fit_folds
from pipelines.stages.photos import PhotoCache, Photos, analyze_photos, choose_photo_settings
from pipelines.stages.search import SEARCH_FOLDS, Search, search_part
from pipelines.stages.search_space import SearchSpace
from pipelines.stages.second_level import CrossFit
from pipelines.stages.thresholds import search_thresholds
from pipelines.storage.fingerprint import fingerprint
from pipelines.storage.run_folder import METRICS, PREDICTIONS, REPORT, TRACES, Run, RunFolder
from pipelines.storage.tables import csv_text


def train(corpus: Authors, output: PathLike, *, model: str = DEFAULT_MODEL, **options: Any) -> Run:
    """Cross-validate a model by author, and save one per language. `options` are those of `Options`."""
    chosen = Options(**options)
    return _Training(corpus, Recipe.configure(model, chosen.overrides), chosen).run(output)


def tune(
    corpus: Authors,
    output: PathLike,
    *,
    model: str | None = None,
    space: PathLike = "default",
    trials: int = 20,
    **options: Any,
) -> Run:
    """Search settings on half of the authors, then `train` with the best, and score on the other half."""
    if trials < 1:
        raise InputError(f"--trials must be at least 1, not {trials}.")
    chosen = Options(**options)
    searched = SearchSpace.load(space, model, {"final": "best_fold", **chosen.overrides})
    return _Training(corpus, searched.recipe({}), chosen, searched, trials).run(output, space)


class _Training:
    def __init__(
        self,
        source: Authors,
        recipe: Recipe,
        options: Options,
        space: SearchSpace | None = None,
        trials: int = 0,
    ) -> None:
        self.recipe, self.options, self.space, self.trials = recipe, options, space, trials
        self.request, self.embeddings = options.request, EmbeddingCache(options.weights)
        self.corpus = corpus = as_corpus(source)
        authors = list(corpus.labelled())
        self.groups = read_groups(corpus, options.by)
        self.photos = Photos(photo for author in authors for photo in author.photos)
        digests = self.photos.digests
        fewest = 2 * SEARCH_FOLDS if space else 0
        datasets, self.problems = reported_datasets(authors, options.folds, options.seed, digests, corpus.found, fewest)
        self.parts = [search_part(dataset, options.seed) for dataset in datasets] if space else []
        self.datasets = [dataset.with_copies(recipe.model.copies, options.seed) for dataset in datasets]
        self.encoders = [
            (own, each.rows) for each in self.datasets if (own := recipe.extractor(each.lang).encoder_settings())
        ]

    def run(self, output: PathLike, space_file: PathLike | None = None) -> Run:
        vectors = [file for dataset in self.datasets for file in self.recipe.extractor().files_read(dataset.lang)]
        folder = RunFolder(output, self._fingerprint(), [self.corpus, space_file, *vectors])
        return folder.complete(lambda work: self._results(work, *self._compute(work)), self.options.overwrite)

    def _fingerprint(self) -> str:
        data = [dataset.fingerprint([self.recipe]) for dataset in self.datasets]
        photos = [[self.photos.digests[path] for path in each.photos] for own in self.datasets for each in own.authors]
        encoders = [settings.identity(self.options.weights) for settings, _ in self.encoders]
        chosen = self.options.folds, self.options.seed, self.options.detector, self.options.remark
        groups = self.groups and (self.groups.name, sorted(self.groups.by_author.items()))
        return fingerprint(data, photos, encoders, self.recipe, chosen, self.space, self.trials, groups)

    def _compute(self, work: UPath) -> tuple[Recipe, PhotoCache, dict[str, Any] | None]:
        """All that needs Ray. The folds' heads and scores are left in `work`."""
        with Runtime(self.options.address) as runtime:
            if runtime.is_cluster:
                check_workers_see(runtime.start().pool(1, self.request, not self.recipe.model.quick), work=work)
            settings = choose_photo_settings(self.options, runtime)
            photos = PhotoCache(self.photos, settings, self.options.weights)
            analyze_photos(photos, runtime, self.request, always_on_ray=True)
            self.embeddings.fill(self.encoders, runtime, self.request)

            recipe, found = self._search(runtime, work, photos) if self.space else (self.recipe, None)
            store = FoldStore(str(work / "folds"), recipe, self.options.seed)
            fit_folds(self.datasets, self.options.folds, store, self.embeddings, runtime, self.request)
        return recipe, photos, found

    def _search(self, runtime: Runtime, work: UPath, photos: PhotoResults) -> tuple[Recipe, dict[str, Any]]:
        assert self.space is not None
        search = Search(self.space, self.parts, work, self.options.seed, self.options.weights)
        trials = search.run(self.trials, runtime.start().pool(self.trials, self.request, not self.recipe.model.quick))
        best = search.winner(trials).settings
        # The winner's scores from the search itself, whose heads never saw the authors kept for scoring.
        store = search.store(best)
        parts = [
            CrossFit.of(part, store.recipe, store.all_scores(part.lang, SEARCH_FOLDS), photos) for part in self.parts
        ]
        best = best | search_thresholds(self.space, parts, self.options.seed)
        return self.space.recipe(best), {"best": best, "trials": list(map(asdict, trials))}

    def _results(
        self, work: UPath, recipe: Recipe, photos: PhotoCache, search: dict[str, Any] | None
    ) -> list[tuple[str, bytes | str]]:
        store = FoldStore(str(work / "folds"), recipe, self.options.seed)
        langs, tables, scores, models = zip(*self._languages(store, photos), strict=True)
        profiler = Profiler(recipe.for_saving(), dict(zip(langs, models, strict=True)), photos.settings, store.seed)
        summary = {
            "model": recipe.name,
            "folds": self.options.folds,
            "seed": self.options.seed,
            "remark": self.options.remark,
            "by": self.groups and self.groups.name,
            "languages": dict(zip(langs, scores, strict=True)),
            "settings": profiler.recipe.settings,
            "detector": photos.settings.detector,
            "search": search,
            "problems": self.problems + photos.report_problems(),
        }
        authors = [author for dataset in self.datasets for author in dataset.authors]
        return [
            (METRICS, json.dumps(summary, indent=2, ensure_ascii=False)),
            (PREDICTIONS, csv_text(pd.concat(tables))),
            (REPORT, report_page(summary)),
            (TRACES, Traces.of(authors, self.photos.digests).dump()),
            *model_cards(summary, profiler),
            *profiler_files(profiler),
        ]

    def _languages(
        self, store: FoldStore, photos: PhotoResults
    ) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any], LanguageModel]]:
        folds, recipe = self.options.folds, store.recipe
        labels = sorted({str(label) for dataset in self.datasets for label in dataset.split.classes})
        searched = {(part.lang, author.id) for part in self.parts for author in part.authors}
        for dataset in self.datasets:
            lang, split = dataset.lang, dataset.split
            by_pair = [store.scores(lang, fold) for fold in store.nested_folds(split)]
            fit = CrossFit.of(dataset, recipe, store.all_scores(lang, folds), photos, by_pair)
            table = prediction_table(dataset.authors, lang, fit.answers(recipe), labels)
            table = table.assign(truth=split.labels, fold=split.folds + 1)
            if self.space:
                table["searched"] = [(lang, author.id) in searched for author in dataset.authors]
            head_of = cache(partial(store.head, lang))
            scores = score_folds(table, fit, head_of(store.kept_folds(folds)[0]).members, self.groups)
            kept = [scores["best_fold"] - 1] if recipe.settings["final"] == "best_fold" else store.kept_folds(folds)
            heads = [head_of(fold) for fold in kept]
            model = LanguageModel(heads, split.classes, split.prior, fit.final(store.seed))
            yield lang, table, scores | {"top_terms": top_terms(model)}, model
