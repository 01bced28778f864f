"""The text views' folds, for all languages at once: quick views as plain jobs, and the others on Ray Train.

A finished fit's head and scores are its checkpoint. Workers skip the fits that have one, so after a failure only
those in progress are done again.
"""

import contextlib
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load, save
from upath import UPath

from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.saving.serialization import dump, parse
from gp_models.stacking.split import Split
from gp_models.system.files import as_path, safe_name, write_atomically
from gp_models.training.out_of_fold import scoring_fits
from gp_models.training.training_set import TrainingSet, ViewData
from gp_models.view import Head, View
from pipelines.compute.jobs import Workload, run_jobs
from pipelines.compute.ray_internals import independent_trainer, replace_reservation
from pipelines.compute.resources import Pool, limit_worker_resources
from pipelines.compute.runtime import Runtime, worker_errors_explained
from pipelines.reporter import current_reporter
from pipelines.storage.fingerprint import fingerprint
from pipelines.storage.run_folder import ray_storage

_RETRIES = 5


class FitJob(NamedTuple):
    lang: str
    fit: int
    keeps_head: bool = False


@dataclass(frozen=True)
class FoldStore:
    """The checkpoints in a run's work folder. They go by each view's own settings, so trials share what they can."""

    work: str
    seed: int

    def has(self, lang: str, view: View, fit: int) -> bool:
        return self._file(lang, view, fit, "scores").exists()

    def fit(self, data_by_language: Mapping[str, ViewData], job: FitJob) -> None:
        """Fits and writes a checkpoint, unless there is one already."""
        data = data_by_language[job.lang]
        if not self.has(job.lang, data.view, job.fit):
            head, scores = data.fit(job.fit, self.seed)
            if job.keeps_head:
                write_atomically(self._file(job.lang, data.view, job.fit, "head"), dump(head.state()))
            write_atomically(self._file(job.lang, data.view, job.fit, "scores"), save({"scores": scores}))

    def scores(self, lang: str, view: View, fit: int) -> np.ndarray:
        return load(self._file(lang, view, fit, "scores").read_bytes())["scores"]

    def head(self, lang: str, view: View, fit: int) -> Head:
        return view.head(self.seed + fit).restore(parse(self._file(lang, view, fit, "head").read_bytes()))

    def _file(self, lang: str, view: View, fit: int, kind: str) -> UPath:
        folder = as_path(self.work) / fingerprint(view.name, view.settings)
        return folder / f"{safe_name(lang)}-{fit}.{kind}.safetensors"


def fits_with_heads(recipe: Recipe, split: Split) -> list[int]:
    """The numbers of the fits whose heads the saved model may need."""
    return [split.refit] if recipe.stack.final == "refit" else list(range(split.fold_count))


def fit_folds(
    training_sets: Sequence[TrainingSet], recipe: Recipe, store: FoldStore, pretrained: Pretrained, runtime: Runtime
) -> None:
    """Fill in the checkpoints that `store` lacks."""
    jobs = []
    for data in training_sets:
        kept = fits_with_heads(recipe, data.split)
        jobs += [FitJob(data.lang, fit, fit in kept) for fit in sorted({*scoring_fits(recipe, data.split), *kept})]
    total = len(jobs) * len(recipe.text_views)
    pending = [(view, job) for view in recipe.text_views for job in jobs if not store.has(job.lang, view, job.fit)]
    if not (unfinished := list(pending)):
        return
    if not all(view.quick for view, _ in pending):
        runtime.start()

    def count_finished() -> int:
        # A store that is away for a moment is no reason for the progress bar's thread to die.
        with contextlib.suppress(Exception):
            unfinished[:] = [(view, job) for view, job in unfinished if not store.has(job.lang, view, job.fit)]
        return total - len(unfinished)

    with current_reporter().progress("Folds", total, count_finished):
        for view in recipe.text_views:
            view_jobs = [job for job_view, job in pending if job_view == view]
            waiting = [data for data in training_sets if data.lang in {job.lang for job in view_jobs}]
            # In this process, only one language's features need to be in memory at a time.
            for together in [[data] for data in waiting] if view.stacked and not runtime.is_cluster else [waiting]:
                _fit_view(view, together, view_jobs, store, pretrained, runtime)


def _fit_view(
    view: View,
    training_sets: Sequence[TrainingSet],
    jobs: Sequence[FitJob],
    store: FoldStore,
    pretrained: Pretrained,
    runtime: Runtime,
) -> None:
    data_by_language = {data.lang: data.view_data(view, pretrained) for data in training_sets}
    fit, jobs = partial(store.fit, data_by_language), [job for job in jobs if job.lang in data_by_language]
    if view.quick:
        # A trainer takes longer to start than these folds take to fit.
        list(run_jobs(fit, jobs, Workload("Folds", threaded=view.stacked), runtime))
    elif jobs:
        _on_ray_train(fit, jobs, as_path(store.work), runtime.pool(len(jobs), uses_gpu=True))


def _on_ray_train(fit: Callable[[FitJob], None], jobs: Sequence[FitJob], work: UPath, pool: Pool) -> None:
    import ray
    from ray.train import FailureConfig, RunConfig, ScalingConfig

    workers: Any = pool.most if pool.fewest == pool.most else (pool.fewest, pool.most)
    trainer = independent_trainer(
        _train_worker,
        train_loop_config={"jobs": jobs, "fit": ray.put(fit)},
        scaling_config=ScalingConfig(
            num_workers=workers,
            use_gpu=bool(pool.gpus),
            resources_per_worker={"CPU": 1} | ({"GPU": pool.gpus} if pool.gpus else {}),
        ),
        # A name that Ray has seen would return that run's result.
        run_config=RunConfig(
            name=f"train-{uuid.uuid4().hex}", failure_config=FailureConfig(_RETRIES), **ray_storage(work)
        ),
    )
    record = work / "reservation.txt"
    write_atomically(record, replace_reservation(trainer, record.read_text() if record.exists() else None))
    with worker_errors_explained("Training the folds"):
        trainer.fit()


def _train_worker(config: dict[str, Any]) -> None:
    """One worker's fits. It never calls `report`, a barrier that hangs if workers have unequal numbers of fits."""
    import ray
    import ray.train

    limit_worker_resources()
    context, fit = ray.train.get_context(), ray.get(config["fit"])
    for job in config["jobs"][context.get_world_rank() :: context.get_world_size()]:
        fit(job)
