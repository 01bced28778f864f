"""Ray Tune: the settings that need training, searched on a fixed part of the authors."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from upath import UPath

from gp_models.errors import InputError
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.system.files import PathLike, write_atomically
from gp_models.training.out_of_fold import OutOfFold
from gp_models.training.training_set import TrainingSet, ViewData
from gp_models.view import View
from pipelines.compute.resources import Pool, limit_worker_resources
from pipelines.compute.runtime import worker_errors_explained
from pipelines.reporter import current_reporter
from pipelines.scoring.metrics import search_score
from pipelines.stages.embeddings import EmbeddingCache
from pipelines.stages.search_space import SearchSpace, distributions
from pipelines.stages.training_sets import split_into_folds
from pipelines.storage.fingerprint import fingerprint
from pipelines.storage.job_results import StoredResult
from pipelines.storage.run_folder import ray_storage

SEARCH_FOLDS = 3
_RETRIES = 3
_RANDOM_TRIALS = 6


@dataclass(frozen=True)
class Trial:
    """`score` is over the first `folds` of the search's folds: fewer than all, if it was stopped early."""

    settings: dict[str, Any]
    score: float
    folds: int
    error: str | None = None


def search_part(data: TrainingSet, seed: int) -> TrainingSet:
    """Half of each label's authors, in folds of their own. The other half is kept for the reported accuracy."""
    split, rng = data.split, np.random.default_rng(seed)
    is_main = data.has_text & (data.main_accounts == np.arange(len(split.labels)))
    by_label = [rng.permutation(np.flatnonzero((split.labels == label) & is_main)) for label in split.classes]
    chosen = np.concatenate([rows[: len(rows) // 2] for rows in by_label if len(rows) >= 4])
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
        """For each part, its text views' data. Features that are `known` for that part are not extracted again."""
        pretrained = Pretrained(embed=EmbeddingCache(self.weights), weights=self.weights)
        return [
            [part.view_data(view, pretrained, extracted) for view in recipe.text_views]
            for part, extracted in zip(self.parts, known, strict=True)
        ]

    def probabilities(self, recipe: Recipe, part: TrainingSet, fold: int) -> np.ndarray:
        return recipe.uncalibrated([self.scores(part.lang, view, fold) for view in recipe.text_views])

    def out_of_fold(self, recipe: Recipe, pretrained: Pretrained) -> list[OutOfFold]:
        """A finished trial's out-of-fold scores. Its heads never saw the authors kept for the reported accuracy."""
        fits = range(SEARCH_FOLDS)
        return [
            OutOfFold.of(part, recipe, partial(self.scores, part.lang), fits, pretrained, self.seed)
            for part in self.parts
        ]

    def finished_trials(self) -> list[Trial]:
        folder = self.work / "trials"
        files = sorted(folder.glob("*.json")) if folder.is_dir() else []
        return [Trial(**json.loads(file.read_bytes())) for file in files]

    def run(self, trials: int, pool: Pool) -> list[Trial]:
        """Continues from the trials that an earlier attempt finished."""
        if not self.space.text:
            # Only thresholds are searched, so one trial supplies all the scores.
            trials = 1
        done = self.finished_trials()
        if len(done) < trials:
            with current_reporter().progress("Trials", trials, lambda: len(done)):
                self._run_on_tune(done, trials - len(done), pool)
        return done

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
        recipe, right = self.space.recipe(trial.settings), []
        for part, fold in product(self.parts, range(SEARCH_FOLDS)):
            answers = self.probabilities(recipe, part, fold).argmax(axis=1)
            right.append(answers == part.split.targets[part.split.folds == fold])
        return np.concatenate(right)

    def _run_on_tune(self, done: list[Trial], remaining: int, pool: Pool) -> None:
        import optuna
        from ray import tune
        from ray.tune.schedulers import ASHAScheduler
        from ray.tune.search.optuna import OptunaSearch

        folder = self.work / "trials"

        class Record(tune.Callback):
            def on_trial_complete(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
                last = trial.last_result
                done.append(Trial(trial.config, last["score"], last["folds"], last.get("refusal")))
                write_atomically(folder / f"{len(done):06}.json", json.dumps(asdict(done[-1])))

        # The defaults go first, so that a search can only move away from them on evidence.
        defaults = self.space.defaults_in(self.space.text)
        untried = defaults and all(trial.settings != defaults for trial in done)
        searcher = OptunaSearch(
            distributions(self.space.text),
            metric="score",
            mode="max",
            points_to_evaluate=[defaults] if defaults and untried else None,
            sampler=optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=self.seed + len(done)),
        )
        for trial in done:
            searcher.add_evaluated_point(trial.settings, trial.score)
        extracted = self.extract(self.space.recipe({}), [[] for _ in self.parts])
        trainable = tune.with_parameters(_run_trial, search=self, extracted=extracted)
        results = tune.Tuner(
            tune.with_resources(trainable, {"cpu": 1, "gpu": pool.gpus}),
            tune_config=tune.TuneConfig(
                search_alg=searcher if self.space.text else None,
                # One more than the last fold, so that a whole trial ends by itself.
                scheduler=ASHAScheduler("folds", "score", "max", max_t=SEARCH_FOLDS + 1, reduction_factor=2),
                num_samples=remaining,
                max_concurrent_trials=pool.most,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=f"tune-{uuid.uuid4().hex}",
                verbose=0,
                callbacks=[Record()],
                failure_config=tune.FailureConfig(_RETRIES),
                **ray_storage(self.work),
            ),
        ).fit()
        # Tune itself reports success even if every trial failed.
        with worker_errors_explained("The search"):
            for error in results.errors:
                raise error


def _run_trial(settings: dict[str, Any], search: Search, extracted: list[list[ViewData]]) -> None:
    """A plain function, because Ray Train inside Tune deadlocks on two CPUs."""
    from ray import tune

    limit_worker_resources()
    recipe = search.space.recipe(settings)
    data_by_part, scores, weights = search.extract(recipe, extracted), [], []
    for fold in range(SEARCH_FOLDS):
        for part, view_data in zip(search.parts, data_by_part, strict=True):
            try:
                for data in view_data:
                    search.fit(part.lang, data, fold)
            except InputError as error:
                # Such as diverging: the worst of scores, and no reason to end the search.
                tune.report({"score": 0.0, "folds": 0, "refusal": str(error)})
                return
            held_out = part.split.folds == fold
            truth, has_text = part.split.labels[held_out], part.has_text[held_out]
            probabilities = search.probabilities(recipe, part, fold)[has_text]
            scores.append(search_score(truth[has_text], probabilities, part.split.classes))
            weights.append(len(truth))
        tune.report({"score": float(np.average(scores, weights=weights)), "folds": fold + 1})
