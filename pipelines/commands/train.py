"""`train` and `tune`: features, the search, the folds, the stack and saving."""

import json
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
from gp_models.view import Head
from pipelines.compute.options import Options
from pipelines.compute.runtime import Runtime
from pipelines.compute.shared_storage import check_workers_see
from pipelines.corpus import Authors
from pipelines.report import model_cards, report_page
from pipelines.reporter import Reporter, uses_reporter
from pipelines.scoring.fold_scores import best_fold, score_folds
from pipelines.scoring.gains import CrossValidated, added_by_search
from pipelines.scoring.results import FoldScores, SearchResult
from pipelines.stages.costs import announce_cost, check_fits_in_memory
from pipelines.stages.embeddings import EmbeddingCache, encoders_of
from pipelines.stages.folds import FittedViews, fit_folds
from pipelines.stages.photos import PhotoCache, analyzed_photos
from pipelines.stages.search import Search, search_part
from pipelines.stages.search_space import SearchSpace
from pipelines.stages.training_sets import TrainingCorpus
from pipelines.stages.trials import SEARCH_FOLDS
from pipelines.storage.fingerprint import fingerprint
from pipelines.storage.run_files import METRICS, PREDICTIONS, REPORT, TRAINING_HASHES
from pipelines.storage.run_folder import Run, RunFolder
from pipelines.storage.tables import csv_text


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
    """Search settings on half of the authors, then `train` with the best, and score on the other half.

    Unless `model` or the space names another, it searches the network and stacks that with `ngram`.
    """
    if trials < 1:
        raise InputError(f"--trials must be at least 1, not {trials}.")
    run_options = Options(**options)
    searched = SearchSpace.load(space, model, run_options.overrides)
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
        task = self.corpus.source.task
        return fingerprint(texts, photos, encoders, recipe, option_values, self.space, self.trials, groups, task)

    def _compute(self, work: UPath) -> list[tuple[str, bytes | str]]:
        recipes, search, seed = [self.recipe], None, self.options.seed
        with Runtime(self.options) as runtime:
            if runtime.is_cluster:
                check_workers_see(runtime.pool(1, uses_gpu=not self.recipe.is_quick), work=work)
            elif self.space:
                # The search needs Ray in any case, so the stages before it may as well use it.
                runtime.start()
            announce_cost(self.training_sets, self.recipe, runtime)
            photos, embeddings = analyzed_photos(self.corpus.digests, runtime), EmbeddingCache(self.options.weights)
            embeddings.fill(self.recipe, ((data.lang, data.rows()) for data in self.training_sets), runtime)
            pretrained = Pretrained(photos, embeddings, self.options.weights)
            if self.space:
                pool = runtime.pool(self.trials, uses_gpu=not self.recipe.is_quick)
                searcher = Search(self.space, self.search_parts, work, seed, self.options.weights)
                search, recipes = searcher.choose(self.trials, pool, pretrained)
            fitted = fit_folds(self.training_sets, recipes, work, pretrained, runtime, seed)
        scored = self._cross_validated(recipes[0], fitted[0], pretrained)
        if search and len(recipes) > 1:
            usual = self._cross_validated(recipes[1], fitted[1], pretrained)
            search["added"] = {
                lang: added_by_search(usual[lang], scored[lang], search["scored_model"]) for lang in usual
            }
        return self._files(recipes[0], scored, fitted[0], photos, search)

    def _cross_validated(
        self, recipe: Recipe, fitted: FittedViews, pretrained: Pretrained
    ) -> dict[str, CrossValidated]:
        by_language = {}
        for data in self.training_sets:
            views, fits = fitted[data.lang], scoring_fits(recipe, data.split)
            fit = OutOfFold.of_views(data, recipe, views, fits, pretrained, self.options.seed)
            fit = fit.with_head_start(head_start_for(data, recipe, views))
            by_language[data.lang] = CrossValidated(self._predictions(fit), fit)
        return by_language

    def _files(
        self,
        recipe: Recipe,
        scored: dict[str, CrossValidated],
        fitted: FittedViews,
        photos: PhotoCache,
        search: SearchResult | None,
    ) -> list[tuple[str, bytes | str]]:
        task, tables, scores = self.corpus.source.task, [table for table, _ in scored.values()], {}
        profiler = Profiler(recipe.for_saving(), task, {}, {}, photos.settings, self.options.seed)
        for lang, (table, fit) in scored.items():
            model = fit.model(_saved_heads(table, fit, fitted[lang]))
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


def _saved_heads(table: pd.DataFrame, fit: OutOfFold, fitted: dict[str, FittedView]) -> list[dict[str, Head]]:
    """As `final` says: one head of each text view, or one for each fold."""
    recipe, split = fit.recipe, fit.data.split
    folds = range(split.fold_count) if recipe.stack.final == "average" else [best_fold(table, fit)]
    return [
        {name: view.head(split.refit if recipe.saves_refit(name) else fold) for name, view in fitted.items()}
        for fold in folds
    ]
