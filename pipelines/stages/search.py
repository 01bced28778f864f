"""Ray Tune: the settings that need training, searched on a fixed part of the authors."""

import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np
from upath import UPath

from gp_models.errors import InputError
from gp_models.recipe import Recipe
from gp_models.system.files import PathLike, write_atomically
from pipelines.compute.resources import Pool, use_own_share
from pipelines.console import progress
from pipelines.errors import RunFailed
from pipelines.scoring.metrics import search_score
from pipelines.stages.dataset import Dataset
from pipelines.stages.embeddings import EmbeddingCache
from pipelines.stages.folds import FoldStore
from pipelines.stages.search_space import SearchSpace, distributions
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


def search_part(dataset: Dataset, seed: int) -> Dataset:
    """Half of each label's authors, in folds of their own. The other half is kept for the reported accuracy."""
    split, rng = dataset.split, np.random.default_rng(seed)
    leads = split.has_text & (dataset.leaders == np.arange(len(split.labels)))
    by_label = [rng.permutation(np.flatnonzero((split.labels == label) & leads)) for label in split.classes]
    chosen = np.concatenate([own[: len(own) // 2] for own in by_label if len(own) >= 4] or [np.empty(0, int)])
    rows = np.flatnonzero(np.isin(dataset.leaders, chosen))
    authors, leaders = [dataset.authors[row] for row in rows], np.searchsorted(rows, dataset.leaders[rows])
    try:
        return Dataset.of(dataset.lang, authors, leaders, SEARCH_FOLDS, seed)
    except InputError:
        raise InputError(
            f"The language {dataset.lang!r} has too few authors to tune on: the search needs {2 * SEARCH_FOLDS} "
            "each of two labels. Use `train`, or add authors."
        ) from None


@dataclass(frozen=True)
class Search:
    space: SearchSpace
    parts: Sequence[Dataset]
    work: UPath
    seed: int
    weights: PathLike | None

    def extract(self, recipe: Recipe) -> list[Any]:
        return [part.extract(recipe, EmbeddingCache(self.weights)) for part in self.parts]

    def store(self, settings: Mapping[str, Any]) -> FoldStore:
        return FoldStore(str(self.work / "search"), self.space.recipe(settings), self.seed)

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
            with progress("Trials", trials, lambda: len(done)):
                self._run_on_tune(done, trials - len(done), pool)
        return done

    def winner(self, trials: Sequence[Trial]) -> Trial:
        """The best of many trials is partly lucky, so it must lead the model's own settings by a standard error."""
        best = max(trials, key=lambda trial: (trial.folds, trial.score))
        if best.error:
            raise InputError(f"No trial of the search could be trained. {best.error}")
        defaults = self.space.defaults_in(self.space.text)
        own = next((trial for trial in trials if trial.settings == defaults and trial.folds == SEARCH_FOLDS), None)
        if own is None:
            return best
        gains = self._is_right(best) * 1.0 - self._is_right(own)
        return best if best.score - own.score > gains.std() / np.sqrt(len(gains)) else own

    def _is_right(self, trial: Trial) -> np.ndarray:
        store, right = self.store(trial.settings), []
        for part, fold in product(self.parts, range(SEARCH_FOLDS)):
            answers = store.recipe.head(0).own_probabilities(store.scores(part.lang, fold)).argmax(axis=1)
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
        trainable = tune.with_parameters(_run_trial, search=self, features=self.extract(self.space.recipe({})))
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
        if results.num_errors:
            raise RunFailed.during("The search", results.errors[0])


def _run_trial(settings: dict[str, Any], search: Search, features: list[Any]) -> None:
    """A plain function, because Ray Train inside Tune deadlocks on two CPUs."""
    from ray import tune

    use_own_share()
    store = search.store(settings)
    if store.recipe.settings_of("extractor") != search.space.recipe({}).settings_of("extractor"):
        features = search.extract(store.recipe)
    scores, weights = [], []
    for fold in range(SEARCH_FOLDS):
        for part, own in zip(search.parts, features, strict=True):
            if not store.has(part.lang, fold):
                try:
                    store.fit(part.lang, part.split, own, fold, keep_head=False)
                except InputError as error:
                    # Such as diverging: the worst of scores, and no reason to end the search.
                    tune.report({"score": 0.0, "folds": 0, "refusal": str(error)})
                    return
            held = part.split.folds == fold
            truth, has_text = part.split.labels[held], part.split.has_text[held]
            probabilities = store.recipe.head(0).own_probabilities(store.scores(part.lang, fold)[has_text])
            scores.append(search_score(truth[has_text], probabilities, part.split.classes))
            weights.append(len(truth))
        tune.report({"score": float(np.average(scores, weights=weights)), "folds": fold + 1})
