"""Ray Train: every language's folds, side by side under one trainer.

A finished fold's head and scores are its checkpoint. Workers skip the folds that have one, so after a
failure only those in progress are done again.
"""

import contextlib
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from safetensors.numpy import load, save
from upath import UPath

from gp_models.errors import InputError
from gp_models.pretrained.encoders import Embed
from gp_models.recipe import Recipe
from gp_models.saving.serialization import dump_head, load_head
from gp_models.stacking.split import Split
from gp_models.system.files import as_path, safe_name, write_atomically
from pipelines.compute.resources import Pool, Request, use_own_share
from pipelines.compute.runtime import Runtime
from pipelines.compute.tasks import run_tasks
from pipelines.console import progress
from pipelines.errors import RunFailed
from pipelines.stages.dataset import Dataset
from pipelines.stages.second_level import nested_pairs
from pipelines.storage.fingerprint import fingerprint
from pipelines.storage.run_folder import ray_storage

_RETRIES = 5


@dataclass(frozen=True)
class FoldStore:
    """The checkpoints of one recipe's folds."""

    work: str
    recipe: Recipe
    seed: int

    def has(self, lang: str, fold: int) -> bool:
        return self._file(lang, fold, "scores").exists()

    def kept_folds(self, folds: int) -> list[int]:
        """Those whose heads may be saved. A refit on all authors counts as the fold after the last."""
        return [folds] if self.recipe.settings["final"] == "refit" else list(range(folds))

    def nested_folds(self, split: Split) -> dict[int, tuple[int, int]]:
        """The fits without a pair of blocks, which count as the folds after the refit."""
        return dict(enumerate(nested_pairs(self.recipe, split), start=int(split.folds.max()) + 2))

    def fit(self, lang: str, split: Split, features: Any, fold: int, keep_head: bool) -> None:
        head, pair = self.recipe.head(self.seed + fold), self.nested_folds(split).get(fold)
        scores = split.fit_without(head, features, pair) if pair else split.fit_fold(head, features, fold)
        if keep_head:
            write_atomically(self._file(lang, fold, "head"), dump_head(head))
        write_atomically(self._file(lang, fold, "scores"), save({"scores": scores}))

    def all_scores(self, lang: str, folds: int) -> list[np.ndarray]:
        return [self.scores(lang, fold) for fold in range(folds)]

    def scores(self, lang: str, fold: int) -> np.ndarray:
        return load(self._file(lang, fold, "scores").read_bytes())["scores"]

    def head(self, lang: str, fold: int) -> Any:
        return load_head(self.recipe.head(self.seed + fold), self._file(lang, fold, "head").read_bytes())

    def _file(self, lang: str, fold: int, kind: str) -> UPath:
        folder = as_path(self.work) / fingerprint(self.recipe.name, self.recipe.text_settings)
        return folder / f"{safe_name(lang)}-{fold}.{kind}.safetensors"


def fit_folds(
    datasets: Sequence[Dataset], folds: int, store: FoldStore, embed: Embed, runtime: Runtime, request: Request
) -> None:
    """Fill in the checkpoints that `store` lacks."""
    jobs = [
        (dataset.lang, fold)
        for dataset in datasets
        for fold in sorted({*range(folds), *store.kept_folds(folds), *store.nested_folds(dataset.split)})
    ]
    if not (pending := [job for job in jobs if not store.has(*job)]):
        return
    model, unfinished = store.recipe.model, [dataset for dataset in datasets if dataset.lang in dict(pending)]
    pool = None if model.quick else runtime.start().pool(len(pending), request)
    # In this process, only one language's features need to be in memory at a time.
    rounds = [[dataset] for dataset in unfinished] if model.stacked and not runtime.is_cluster else [unfinished]
    finished = set(jobs) - set(pending)

    def count_finished() -> int:
        # A store that is away for a moment is no reason for the progress bar's thread to die.
        with contextlib.suppress(Exception):
            finished.update([job for job in pending if job not in finished and store.has(*job)])
        return len(finished)

    with progress("Folds", len(jobs), count_finished):
        for together in rounds:
            data = {dataset.lang: (dataset.split, dataset.extract(store.recipe, embed)) for dataset in together}
            own = [job for job in pending if job[0] in data]
            if pool:
                _on_ray_train(own, data, store, pool)
            else:
                # A trainer takes longer to start than these folds take to fit.
                run_tasks(partial(_fit_one, store), own, data, runtime, request, threaded=model.stacked)
            data.clear()


def _fit_one(store: FoldStore, data: tuple[Split, Any], lang: str, fold: int) -> None:
    split, features = data
    store.fit(lang, split, features, fold, keep_head=fold in store.kept_folds(split.folds.max() + 1))


def _on_ray_train(jobs: list[tuple[str, int]], data: Mapping[str, Any], store: FoldStore, pool: Pool) -> None:
    import ray
    from ray.train import FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    class FoldTrainer(DataParallelTrainer):
        """Folds exchange no gradients, so they need no torch process group, nor the port that it opens."""

        def _register_sigint_handler(self, controller: Any) -> None:
            """Ray's handler takes 12 s, exits with status 0 and stays installed. Python's own will do."""

    shared = {lang: ray.put(own) for lang, own in data.items()}
    refusal = as_path(store.work) / f"refusal-{uuid.uuid4().hex}.txt"
    workers: Any = pool.most if pool.fewest == pool.most else (pool.fewest, pool.most)
    trainer = FoldTrainer(
        _train_share,
        train_loop_config={"jobs": jobs, "data": shared, "store": store, "refusal": str(refusal)},
        scaling_config=ScalingConfig(
            num_workers=workers,
            use_gpu=bool(pool.gpus),
            resources_per_worker={"CPU": 1} | ({"GPU": pool.gpus} if pool.gpus else {}),
        ),
        # A name that Ray has seen would return that run's result.
        run_config=RunConfig(
            name=f"train-{uuid.uuid4().hex}",
            failure_config=FailureConfig(_RETRIES),
            **ray_storage(store.work),
        ),
    )
    _replace_reservation(as_path(store.work) / "reservation.txt", trainer.train_run_context.run_id)
    try:
        trainer.fit()
    except TrainingFailedError as error:
        raise RunFailed.during("Training the folds", error) from error
    if refusal.exists():
        raise InputError(refusal.read_text("utf-8"))


def _replace_reservation(record: UPath, run_id: str) -> None:
    """A killed attempt keeps the cluster reserved for three minutes, which this one would otherwise wait out."""
    from ray.train.v2._internal.execution.scaling_policy import autoscaling_coordinator_client as coordinator

    if record.exists():
        coordinator.TrainAutoscalingCoordinatorClient(f"train-{record.read_text()}").cancel_resource_request()
    write_atomically(record, run_id)


def _train_share(config: dict[str, Any]) -> None:
    """One worker's folds. It never calls `report`, which is a barrier that unequal shares would hang on."""
    import ray
    import ray.train

    context, store = ray.train.get_context(), config["store"]
    use_own_share()
    for lang, fold in config["jobs"][context.get_world_rank() :: context.get_world_size()]:
        if not store.has(lang, fold):
            try:
                _fit_one(store, ray.get(config["data"][lang]), lang, fold)
            except InputError as error:
                # Ray would retry a user's mistake, and then report it as a crash.
                write_atomically(as_path(config["refusal"]), str(error))
                return
