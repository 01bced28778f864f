"""`train` and `tune`: features, the search, the folds, the stack and saving."""

import json
from dataclasses import asdict
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from upath import UPath

from gp_models.errors import InputError
from gp_models.estimates.training_summary import TrainingSummary
from gp_models.general.head_start import head_start_for
from gp_models.pretrained.outputs import Pretrained
from gp_models.profiler import Profiler, prediction_table
from gp_models.profiles.pronouns import stated_pronouns
from gp_models.recipe import Recipe
from gp_models.registry import DEFAULT_MODEL
from gp_models.saving.model_folder import profiler_files
from gp_models.stacking.overrides import without_guesses_against
from gp_models.system.files import PathLike
from gp_models.training.out_of_fold import OutOfFold, scoring_fits
from gp_models.training.training_set import FittedView
from pipelines.compute.options import Options
from pipelines.compute.runtime import Runtime
from pipelines.compute.shared_storage import check_workers_see
from pipelines.corpus import Authors
from pipelines.report import model_cards, report_page
from pipelines.reporter import Reporter, uses_reporter
from pipelines.scoring.fold_scores import best_fold, score_folds
from pipelines.scoring.results import FoldScores
from pipelines.stages.costs import announce_cost, check_fits_in_memory
from pipelines.stages.embeddings import EmbeddingCache, encoders_of
from pipelines.stages.folds import fit_folds, fits_with_heads
from pipelines.stages.photos import PhotoCache, analyzed_photos
from pipelines.stages.search import SEARCH_FOLDS, Search, search_part
from pipelines.stages.search_space import SearchSpace
from pipelines.stages.thresholds import search_thresholds
from pipelines.stages.training_sets import TrainingCorpus
from pipelines.storage.fingerprint import fingerprint
from pipelines.storage.run_files import METRICS, PREDICTIONS, REPORT, TRAINING_HASHES
from pipelines.storage.run_folder import Run, RunFolder
from pipelines.storage.tables import csv_text


class SearchResult(TypedDict):
    best: dict[str, Any]
    trials: list[dict[str, Any]]


class TrainingResult(TypedDict):
    model: str
    task: str
    folds: int
    seed: int
    remark: str | None
    by: str | None
    languages: dict[str, FoldScores]
    settings: dict[str, Any]
    detector: str
    search: SearchResult | None
    problems: list[str]


@uses_reporter
def train(
    corpus: Authors, output: PathLike, *, model: str = DEFAULT_MODEL, reporter: Reporter | None = None, **options: Any
) -> Run[TrainingResult]:
    """Cross-validate a model by author, and save one per language. `options` are those of `Options`."""
    run_options = Options(**options)
    return _Training(corpus, Recipe.configure(model, run_options.overrides), run_options).run(output)


@uses_reporter
def tune(
    corpus: Authors,
    output: PathLike,
    *,
    model: str | None = None,
    space: PathLike = "default",
    trials: int = 20,
    reporter: Reporter | None = None,
    **options: Any,
) -> Run[TrainingResult]:
    """Search settings on half of the authors, then `train` with the best, and score on the other half."""
    if trials < 1:
        raise InputError(f"--trials must be at least 1, not {trials}.")
    run_options = Options(**options)
    searched = SearchSpace.load(space, model, {"final": "best_fold", **run_options.overrides})
    return _Training(corpus, searched.recipe({}), run_options, searched, trials).run(output, space)


class _Training:
    def __init__(
        self, source: Authors, recipe: Recipe, options: Options, space: SearchSpace | None = None, trials: int = 0
    ) -> None:
        self.recipe, self.options, self.space, self.trials = recipe, options, space, trials
        self.corpus = corpus = TrainingCorpus(source, options, fewest=2 * SEARCH_FOLDS if space else 0)
        self.search_parts = [search_part(data, options.seed) for data in corpus.sets] if space else []
        check_fits_in_memory(self.search_parts, "The search")
        if not all(view.head_type.streams for view in recipe.text_views):
            check_fits_in_memory(corpus.sets, f"The model {recipe.name}")
        self.training_sets = [data.with_shortened_copies(recipe.copies, options.seed) for data in corpus.sets]
        self.authors = [author for data in corpus.sets for author in data.authors.without_posts]

    def run(self, output: PathLike, space_file: PathLike | None = None) -> Run[TrainingResult]:
        inputs = [self.corpus.source, space_file, *self.corpus.other_files([self.recipe])]
        return RunFolder(output, self._fingerprint(), inputs).complete(self._compute, self.options.overwrite)

    def _fingerprint(self) -> str:
        options, recipe = self.options, self.recipe
        texts, groups = self.corpus.text_fingerprints([recipe]), self.corpus.sorted_groups
        photos = [[self.corpus.digests[path] for path in author.photos] for author in self.authors]
        encoders = [
            used.identity(options.weights) for data in self.training_sets for used in encoders_of(recipe, data.lang)
        ]
        option_values = options.folds, options.seed, options.detector, options.remark
        # The default task is left out, so that the fingerprints of release 0.1.0 still match.
        task = () if self.corpus.source.task.is_gender else (self.corpus.source.task,)
        return fingerprint(texts, photos, encoders, recipe, option_values, self.space, self.trials, groups, *task)

    def _compute(self, work: UPath) -> list[tuple[str, bytes | str]]:
        recipe, search, seed = self.recipe, None, self.options.seed
        with Runtime(self.options) as runtime:
            if runtime.is_cluster:
                check_workers_see(runtime.pool(1, uses_gpu=not recipe.is_quick), work=work)
            elif self.space:
                # The search needs Ray in any case, so the stages before it may as well use it.
                runtime.start()
            announce_cost(self.training_sets, recipe, runtime)
            photos, embeddings = analyzed_photos(self.corpus.digests, runtime), EmbeddingCache(self.options.weights)
            embeddings.fill(recipe, ((data.lang, data.rows()) for data in self.training_sets), runtime)
            pretrained = Pretrained(photos, embeddings, self.options.weights)
            if self.space:
                search = self._search(self.space, runtime, work, pretrained)
                recipe = self.space.recipe(search["best"])
            fitted = fit_folds(self.training_sets, recipe, work, pretrained, runtime, seed)
        fits = []
        for data in self.training_sets:
            fit = OutOfFold.of_views(
                data, recipe, fitted[data.lang], scoring_fits(recipe, data.split), pretrained, seed
            )
            fits.append(fit.with_head_start(head_start_for(data, recipe, fitted[data.lang])))
        return self._files(recipe, fits, fitted, photos, search)

    def _search(self, space: SearchSpace, runtime: Runtime, work: UPath, pretrained: Pretrained) -> SearchResult:
        search = Search(space, self.search_parts, work, self.options.seed, self.options.weights)
        trials = search.run(self.trials, runtime.pool(self.trials, uses_gpu=not self.recipe.is_quick))
        best = search.winner(trials).settings
        thresholds = search_thresholds(space, search.out_of_fold(space.recipe(best), pretrained), self.options.seed)
        return {"best": best | thresholds, "trials": list(map(asdict, trials))}

    def _files(
        self,
        recipe: Recipe,
        fits: list[OutOfFold],
        fitted: dict[str, dict[str, FittedView]],
        photos: PhotoCache,
        search: SearchResult | None,
    ) -> list[tuple[str, bytes | str]]:
        task, tables, scores = self.corpus.source.task, list(map(self._predictions, fits)), {}
        profiler = Profiler(recipe.for_saving(), task, {}, {}, photos.settings, self.options.seed)
        for fit, table in zip(fits, tables, strict=True):
            lang = fit.data.lang
            kept = [best_fold(table)] if recipe.stack.final == "best_fold" else fits_with_heads(recipe, fit.data.split)
            model = fit.model([{name: view.head(k) for name, view in fitted[lang].items()} for k in kept])
            profiler.languages[lang], profiler.training[lang] = model, TrainingSummary.of(fit)
            scores[lang] = score_folds(table, fit, model, self.corpus.groups)
        result: TrainingResult = {
            "model": recipe.name,
            "task": task.name,
            "folds": self.options.folds,
            "seed": self.options.seed,
            "remark": self.options.remark,
            "by": self.corpus.groups.name if self.corpus.groups else None,
            "languages": scores,
            "settings": profiler.recipe.settings,
            "detector": photos.settings.detector,
            "search": search,
            "problems": self.corpus.problems + photos.report_problems(),
        }
        return [
            (METRICS, json.dumps(result, indent=2, ensure_ascii=False)),
            (PREDICTIONS, csv_text(pd.concat(tables).rename(columns=task.columns))),
            (REPORT, report_page(result, profiler)),
            (TRAINING_HASHES, self.corpus.hashes.dump()),
            *model_cards(result, profiler),
            *profiler_files(profiler),
        ]

    def _predictions(self, fit: OutOfFold) -> pd.DataFrame:
        labels = sorted({str(label) for data in self.training_sets for label in data.split.classes})
        authors = fit.data.authors.without_posts
        answers = without_guesses_against(fit.answers(fit.recipe), np.array(stated_pronouns(authors)))
        table = prediction_table(authors, fit.data.lang, answers, labels)
        table = table.assign(truth=fit.data.split.labels, fold=fit.data.split.folds + 1)
        for part in self.search_parts:
            if part.lang == fit.data.lang:
                table["searched"] = table["author"].isin([author.id for author in part.authors.without_posts])
        return table
