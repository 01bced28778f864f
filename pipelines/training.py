"""The whole run: photos, search, folds, fusion and saving."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from gp_models.errors import InputError
from gp_models.files import PathLike
from gp_models.fusion import Evidence
from gp_models.photos.vote import FaceCounts
from gp_models.profiler import LanguageModel, PhotoResults, Profiler, prediction_table
from gp_models.recipe import Recipe
from gp_models.registry import DEFAULT_MODEL
from gp_models.store import profiler_files
from pipelines import metrics
from pipelines.corpus import Authors, read_labelled
from pipelines.dataset import Dataset, datasets_by_language
from pipelines.features import PhotoCache, Photos, analyze_photos, choose_photo_settings
from pipelines.fingerprint import fingerprint
from pipelines.folds import FoldStore, fit_folds
from pipelines.options import Options
from pipelines.outputs import csv_text
from pipelines.report import model_cards, report_page
from pipelines.run_folder import METRICS, PREDICTIONS, REPORT, Run, RunFolder
from pipelines.runtime import Runtime
from pipelines.search import SEARCH_FOLDS, Search, best_trial, search_part
from pipelines.search_space import SearchSpace
from pipelines.shared_storage import check_workers_see
from pipelines.thresholds import search_thresholds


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
    return _Training(corpus, searched.recipe({}), chosen, searched, trials).run(output)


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
        self.request = options.request
        authors, self.problems = read_labelled(corpus)
        self.datasets = datasets_by_language(authors, options.folds, options.seed)
        self.parts = [search_part(dataset, options.seed) for dataset in self.datasets] if space else []
        self.photos = Photos(photo for author in authors for photo in author.photos)

    def run(self, output: PathLike) -> Run:
        folder = RunFolder(output, self._fingerprint())
        return folder.complete(lambda work: self._results(work, *self._compute(work)), self.options.overwrite)

    def _fingerprint(self) -> str:
        data = [dataset.fingerprint([self.recipe]) for dataset in self.datasets]
        photos = [[self.photos.digests[path] for path in each.photos] for own in self.datasets for each in own.authors]
        chosen = self.options.folds, self.options.seed, self.options.detector, self.options.remark
        return fingerprint(data, photos, self.recipe, chosen, self.space, self.trials)

    def _compute(self, work: UPath) -> tuple[Recipe, PhotoCache, dict[str, Any] | None]:
        """All that needs Ray. The folds' heads and scores are left in `work`."""
        folds, seed = self.options.folds, self.options.seed
        with Runtime(self.options.address) as runtime:
            if runtime.is_cluster:
                check_workers_see(runtime.start().pool(1, self.request, not self.recipe.is_quick), work=work)
            settings = choose_photo_settings(self.options, runtime)
            photos = PhotoCache(self.photos, settings, self.options.weights)
            analyze_photos(photos, runtime, self.request, always_on_ray=True)

            recipe, found = self._search(runtime, work, photos) if self.space else (self.recipe, None)
            fit_folds(self.datasets, folds, FoldStore(str(work / "folds"), recipe, seed), runtime, self.request)
        return recipe, photos, found

    def _search(self, runtime: Runtime, work: UPath, photos: PhotoResults) -> tuple[Recipe, dict[str, Any]]:
        assert self.space is not None
        search = Search(self.space, self.parts, work, self.options.seed)
        trials = search.run(self.trials, runtime.start().pool(self.trials, self.request, not self.recipe.is_quick))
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
            finals = {"best_fold": [scores[lang]["best_fold"] - 1], "average": list(range(folds)), "refit": [folds]}
            kept = finals[recipe.settings["final"]]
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
