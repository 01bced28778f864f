"""The search of `tune`: trials on a fixed part of the authors, their winner, and then the fusion."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from upath import UPath

from gp_models.errors import InputError
from gp_models.general.head_start import head_start_for
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.system.files import PathLike
from gp_models.training.out_of_fold import OutOfFold
from gp_models.training.training_set import TrainingSet, ViewData
from gp_models.view import View
from pipelines.compute.resources import Pool
from pipelines.reporter import current_reporter
from pipelines.scoring.metrics import search_score
from pipelines.scoring.results import FusionTrial, SearchResult
from pipelines.stages.embeddings import EmbeddingCache
from pipelines.stages.search_space import SearchSpace
from pipelines.stages.thresholds import search_thresholds
from pipelines.stages.training_sets import split_into_folds
from pipelines.stages.trials import SEARCH_FOLDS, Trial, finished_trials, run_on_tune
from pipelines.storage.fingerprint import fingerprint
from pipelines.storage.job_results import StoredResult


def search_part(data: TrainingSet, seed: int) -> TrainingSet:
    """Half of each label's authors, in folds of their own. The other half is kept for the reported accuracy."""
    split, rng = data.split, np.random.default_rng(seed)
    is_main = data.main_accounts == np.arange(len(split.labels))

    def half_by_label(is_of_kind: np.ndarray) -> dict[str, np.ndarray]:
        by_label = {label: np.flatnonzero((split.labels == label) & is_main & is_of_kind) for label in split.classes}
        return {label: rng.permutation(rows)[: len(rows) // 2] for label, rows in by_label.items()}

    # Authors without text are halved too. They count as wrong, so the scored half must hold no more than its share.
    with_text, without_text = half_by_label(data.has_text), half_by_label(~data.has_text)
    searched_labels = [label for label in split.classes if len(with_text[label]) >= 2]
    chosen = np.concatenate([half[label] for half in (with_text, without_text) for label in searched_labels])
    rows = np.flatnonzero(np.isin(data.main_accounts, chosen))
    authors, main_accounts = data.authors.take(rows), np.searchsorted(rows, data.main_accounts[rows])
    return split_into_folds(data.lang, authors, main_accounts, SEARCH_FOLDS, seed)


@dataclass(frozen=True)
class Search:
    space: SearchSpace
    parts: Sequence[TrainingSet]
    work: UPath
    seed: int
    weights: PathLike | None

    def choose(self, count: int, pool: Pool, pretrained: Pretrained) -> tuple[SearchResult, list[Recipe]]:
        """The whole search. The recipes are the chosen one and, if it is to be compared with another, the usual one."""
        space, trials = self.space, self.run(count, pool, pretrained)
        best, fusion_trials = self.winner(trials).settings, list[FusionTrial]()
        # Without photos all thresholds score the same, and arbitrary ones would then be applied to later photos.
        if space.thresholds and any(author.photos for part in self.parts for author in part.authors.without_posts):
            parts = self.out_of_fold(space.recipe(best), pretrained)
            thresholds, fusion_trials = search_thresholds(space, parts, self.seed)
            best = best | thresholds
        chosen, usual = space.recipe(best), space.unsearched_recipe(best)
        result: SearchResult = {
            "best": best,
            "trials": list(map(asdict, trials)),
            "fusion_trials": fusion_trials,
            "on_log_scale": space.on_log_scale,
            "scored_model": space.trial_recipe(best).name,
            "kept_usual": chosen == usual,
            "added": {},
        }
        failed = [space.recipe(trial.settings).text_views for trial in trials if trial.error]
        return result, [chosen] if chosen == usual or usual.text_views in failed else [chosen, usual]

    def fit(self, lang: str, data: ViewData, fold: int) -> None:
        """Stores the fold's scores, unless a trial with the same settings for this view has."""
        if not self._result(lang, data.view, fold).is_finished:
            folds = range(fold, SEARCH_FOLDS if data.view.cross_validation.is_joint else fold + 1)
            fitted = data.fit_all(folds, (), self.seed)
            for each in folds:
                self._result(lang, data.view, each).write({"scores": fitted.scores(each)})

    def scores(self, lang: str, view: View, fold: int) -> np.ndarray:
        return self._result(lang, view, fold).loader("scores")()

    def _result(self, lang: str, view: View, fold: int) -> StoredResult:
        return StoredResult(str(self.work / "search" / fingerprint(view.name, view.settings)), f"{lang}-{fold}")

    def extract(self, recipe: Recipe, known: Sequence[Sequence[ViewData]]) -> list[list[ViewData]]:
        """For each part, the searched views' data. Features that are `known` for that part are not extracted again."""
        pretrained = Pretrained(embed=EmbeddingCache(self.weights), weights=self.weights)
        views = [view for view in recipe.text_views if view.name in self.space.searched_views]
        return [
            [part.view_data(view, pretrained, extracted) for view in views]
            for part, extracted in zip(self.parts, known, strict=True)
        ]

    def fit_unsearched_views(self, recipe: Recipe, pretrained: Pretrained) -> None:
        """They are the same in every trial, so they are fitted once, in this process."""
        views = [view for view in recipe.text_views if view.name not in self.space.searched_views]
        for part, view in product(self.parts, views):
            if not self._result(part.lang, view, SEARCH_FOLDS - 1).is_finished:
                data = part.view_data(view, pretrained)
                for fold in range(SEARCH_FOLDS):
                    self.fit(part.lang, data, fold)

    def probabilities(self, recipe: Recipe, part: TrainingSet, fold: int) -> np.ndarray:
        return recipe.uncalibrated([self.scores(part.lang, view, fold) for view in recipe.text_views])

    def out_of_fold(self, recipe: Recipe, pretrained: Pretrained) -> list[OutOfFold]:
        """The whole model around a finished trial. Its heads never saw the authors kept for the reported accuracy."""
        self.fit_unsearched_views(recipe, pretrained)
        fits, by_part = range(SEARCH_FOLDS), []
        for part in self.parts:
            fit = OutOfFold.of(part, recipe, partial(self.scores, part.lang), fits, pretrained, self.seed)
            by_part.append(fit.with_head_start(head_start_for(part, recipe, {})))
        return by_part

    def run(self, count: int, pool: Pool, pretrained: Pretrained) -> list[Trial]:
        """Continues from the trials that an earlier attempt finished."""
        if not self.space.text:
            # Only thresholds are searched, so one trial supplies all the scores.
            count = 1
        done, recipe = finished_trials(self.work), self.space.trial_recipe({})
        if len(done) < count:
            with current_reporter().progress("Trials", count, lambda: len(done)):
                self.fit_unsearched_views(recipe, pretrained)
                score = partial(self.score_by_fold, self.extract(recipe, [[] for _ in self.parts]))
                run_on_tune(score, self.space, done, count, pool, self.work, self.seed)
        return done

    def score_by_fold(self, known: Sequence[Sequence[ViewData]], settings: dict[str, Any]) -> Iterator[float]:
        """One trial. After each fold, it gives the score over all languages and all folds so far."""
        recipe = self.space.trial_recipe(settings)
        data_by_part, scores, weights = self.extract(recipe, known), [], []
        for fold in range(SEARCH_FOLDS):
            for part, view_data in zip(self.parts, data_by_part, strict=True):
                for data in view_data:
                    self.fit(part.lang, data, fold)
                held_out = part.split.folds == fold
                truth, has_text = part.split.labels[held_out], part.has_text[held_out]
                probabilities = self.probabilities(recipe, part, fold)[has_text]
                scores.append(search_score(truth[has_text], probabilities, part.split.classes))
                weights.append(has_text.sum())
            yield float(np.average(scores, weights=weights))

    def winner(self, trials: Sequence[Trial]) -> Trial:
        """The best of many trials is partly lucky, so it must lead the model's own settings by a standard error."""
        best = max(trials, key=lambda trial: (trial.folds, trial.score))
        if best.error:
            raise InputError(f"No trial of the search could be trained. {best.error}")
        defaults = self.space.defaults_in(self.space.text)
        default = next((trial for trial in trials if (trial.settings, trial.folds) == (defaults, SEARCH_FOLDS)), None)
        if default is None:
            return best
        gains = self._is_right(best) * 1.0 - self._is_right(default)
        return best if best.score - default.score > gains.std() / np.sqrt(len(gains)) else default

    def _is_right(self, trial: Trial) -> np.ndarray:
        recipe, right = self.space.trial_recipe(trial.settings), []
        for part, fold in product(self.parts, range(SEARCH_FOLDS)):
            answers, held_out = self.probabilities(recipe, part, fold).argmax(axis=1), part.split.folds == fold
            right.append((answers == part.split.targets[held_out])[part.has_text[held_out]])
        return np.concatenate(right)
