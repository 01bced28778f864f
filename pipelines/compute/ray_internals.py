"""Every use of Ray that its documentation does not promise. Check each of these before raising Ray's version."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil
import yaml

from gp_models.errors import InputError

# Variables that Ray reads, but does not document.
HIDDEN_SETTINGS = {
    "RAY_AIR_NEW_OUTPUT": "0",
    # How long a killed stage keeps its claim on a cluster. A live one renews it every ten seconds.
    "RAY_DATA_AUTOSCALING_REQUEST_EXPIRE_TIME_S": "30",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "1",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
}


def override_imported_settings(loopback_only: bool) -> None:
    """Ray reads these from the environment when it is imported, which the user's program may have done already."""
    from ray._private import ray_constants

    ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    if loopback_only:
        ray_constants.ENABLE_RAY_CLUSTER = False


def stop_metadata_probe(home: str) -> None:
    """Ray probes the cloud metadata addresses unless this file is in its home folder."""
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")


def is_in_job_upload(parts: Sequence[str]) -> bool:
    """Whether a path lies in a job's temporary copy of `--working-dir`."""
    return "working_dir_files" in parts


def autoscaler_config(gcs_address: str) -> dict[str, Any] | None:
    """Ray offers no call for this, but its autoscaler's process names the file."""
    for process in psutil.process_iter(["cmdline"]):
        options = dict(part.partition("=")[::2] for part in process.info["cmdline"] or ())
        if options.get("--gcs-address") == gcs_address and options.get("--autoscaling-config"):
            return yaml.safe_load(Path(options["--autoscaling-config"]).expanduser().read_bytes())
    return None


def worker_error(error: BaseException) -> BaseException:
    """What a worker of Ray Data, Tune or Train raised, with a user's mistake first. Failing that, Ray's own error."""
    causes = [getattr(error, "cause", None), *getattr(error, "worker_failures", {}).values(), error]
    return min(filter(None, causes), key=lambda cause: not isinstance(cause, InputError))


def independent_trainer(*arguments: Any, **options: Any) -> Any:
    """A trainer whose workers exchange no gradients, so that it opens no port for a torch process group."""
    from ray.train.v2._internal.execution.failure_handling import DefaultFailurePolicy
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    class RetryUnlessMistake(DefaultFailurePolicy):
        def _is_retryable_error(self, error: Any) -> bool:
            return not isinstance(worker_error(error), InputError) and super()._is_retryable_error(error)

    class IndependentTrainer(DataParallelTrainer):
        def _register_sigint_handler(self, controller: Any) -> None:
            """Ray's handler takes 12 s, exits with status 0 and stays installed. Python's own will do."""

        def _initialize_and_run_controller(self, **parts: Any) -> Any:
            parts["failure_policy"] = RetryUnlessMistake(options["run_config"].failure_config)
            return super()._initialize_and_run_controller(**parts)

    return IndependentTrainer(*arguments, **options)


def replace_reservation(trainer: Any, killed_run_id: str | None) -> str:
    """A killed trainer keeps the cluster reserved for three minutes. Ends that, and returns this trainer's run id."""
    from ray.train.v2._internal.execution.scaling_policy import autoscaling_coordinator_client as coordinator

    if killed_run_id:
        coordinator.TrainAutoscalingCoordinatorClient(f"train-{killed_run_id}").cancel_resource_request()
    return trainer.train_run_context.run_id
