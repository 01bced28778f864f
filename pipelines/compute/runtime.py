"""The only place where Ray is started or joined.

By default Ray probes cloud metadata addresses, listens on every interface and joins any cluster that it
finds. A laptop run does none of that. docs/architecture.md gives the reason for each setting.
"""

import contextlib
import importlib.resources
import logging
import os
import secrets
import socket
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import psutil

from gp_models.errors import InputError
from pipelines.compute import ray_internals
from pipelines.compute.options import ComputeOptions
from pipelines.compute.resources import Capacity, Pool, local_gpus
from pipelines.errors import RunFailed
from pipelines.reporter import say, warn

_QUIET = ray_internals.HIDDEN_SETTINGS | {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    # Tune's own handler would swallow Ctrl-C, and return as if the search were complete.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
}
# Ray reads its token once per process, so every local session of this process uses the same one.
_TOKEN = secrets.token_hex(32)
_START_ATTEMPTS = 3
_PACKAGES = ("gp_models", "pipelines", "tune_spaces")


class Runtime:
    """A Ray session that begins only if some stage calls `start`, and ends with the `with` block.

    It is the caller's own session if there is one, the cluster at the options' `address` or `RAY_ADDRESS`, or else
    a private one on this machine.
    """

    def __init__(self, options: ComputeOptions | None = None) -> None:
        self.options = options or ComputeOptions()
        address = self.options.address or os.environ.get("RAY_ADDRESS")
        self._address = None if address == "local" else address
        self._exit = ExitStack()
        self._capacity: Capacity | None = None
        self._is_borrowed = "ray" in sys.modules and sys.modules["ray"].is_initialized()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._exit.close()

    @property
    def is_cluster(self) -> bool:
        return bool(self._address) or self._is_borrowed

    @property
    def is_started(self) -> bool:
        return self._capacity is not None

    def pool(self, jobs: int, uses_gpu: bool) -> Pool:
        return self.start().pool(jobs, self.options.request, uses_gpu)

    def has_gpu(self) -> bool:
        return bool(self.start().gpus if self.is_cluster else local_gpus())

    def start(self) -> Capacity:
        if self._capacity is None:
            self._exit.enter_context(_environment(_QUIET))
            self._exit.enter_context(_silence())
            if not self._is_borrowed:
                self._exit.enter_context(_join(self._address) if self._address else _start_locally())
            self._capacity = Capacity.of_session(may_change=self.is_cluster)
        return self._capacity


@contextmanager
def worker_errors_explained(stage: str) -> Iterator[None]:
    """Re-raises a worker's `InputError` as it is, and any other error of Ray's as `RunFailed`."""
    from ray.exceptions import RayError
    from ray.train import TrainingFailedError

    try:
        yield
    except (RayError, TrainingFailedError) as error:
        if isinstance(cause := ray_internals.worker_error(error), InputError):
            raise cause from None
        raise RunFailed.during(stage, cause) from error


@contextmanager
def _start_locally() -> Iterator[None]:
    """Ports are chosen before they are bound, so now and then a start fails that the next one would not."""
    say("Starting Ray on this machine")
    with ExitStack() as session:
        for attempts_left in reversed(range(_START_ATTEMPTS)):
            try:
                session.enter_context(_local_session())
                break
            except Exception as error:
                if not attempts_left:
                    raise RunFailed.during("Starting Ray", error) from error
                warn(f"Ray did not start, so it is tried again: {error}")
        yield


@contextmanager
def _local_session() -> Iterator[None]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    bypass = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1,localhost"]))
    settings = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_TOKEN": _TOKEN,
        "RAY_API_SERVER_ADDRESS": f"http://127.0.0.1:{port}",
        "no_proxy": bypass,
        "NO_PROXY": bypass,
    }
    # Ray's sockets live in this folder, and a socket's path has at most 103 characters.
    parent = os.environ.get("RAY_TMPDIR", "/tmp" if os.name == "posix" else None)
    scratch = tempfile.TemporaryDirectory(prefix="gp-", dir=parent, ignore_cleanup_errors=True)
    with _environment(settings), scratch as folder, _no_process_left():
        ray_internals.override_imported_settings(loopback_only=True)
        ray_internals.stop_metadata_probe(folder)
        worker_settings = {"HOME": str(Path.home()), "USERPROFILE": str(Path.home())}
        with _environment(dict.fromkeys([*worker_settings, "TMPDIR"], folder)):
            _init_quietly(
                address="local",
                num_gpus=local_gpus(),
                include_dashboard=True,
                dashboard_host="127.0.0.1",
                dashboard_port=port,
                runtime_env={"env_vars": worker_settings},
                _temp_dir=folder,
            )
        yield


@contextmanager
def _join(address: str) -> Iterator[None]:
    if "://" in address:
        raise InputError(
            f"{address} is not an address that a run can join. From outside a cluster, use `ray job submit`. "
            "On one of its nodes, pass --address auto or --address HEAD:6379."
        )
    import ray

    ray_internals.override_imported_settings(loopback_only=False)
    # A job's workers get its working folder. Otherwise they need this very code sent to them.
    packages = [Path(str(importlib.resources.files(name))) for name in _PACKAGES]
    code = {} if ray_internals.is_in_job_upload(packages[0].parts) else {"py_modules": list(map(str, packages))}
    try:
        if address != "auto":
            # Ray would retry a wrong address for minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        _init_quietly(address=address, runtime_env=code)
    except (OSError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise InputError(
            f"Could not join a Ray cluster at {address}: {error}\n"
            "Check --address (or RAY_ADDRESS), or leave it out to run on this machine."
        ) from error
    try:
        yield
    finally:
        ray.shutdown()


def _init_quietly(**options: Any) -> None:
    import ray

    if _is_debugging():
        ray.init(**options)
        return
    # Ray's C++ core announces its log level on the process's own standard error, past Python's.
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere, _environment({"RAY_BACKEND_LOG_LEVEL": "fatal"}):
            os.dup2(nowhere.fileno(), 2)
            ray.init(**options, logging_level=logging.ERROR, log_to_driver=False)
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _is_debugging() -> bool:
    return bool(os.environ.get("GP_DEBUG"))


@contextmanager
def _no_process_left() -> Iterator[None]:
    """Ray's shutdown does not wait for its agents and workers, and misses some if interrupted at start-up."""
    earlier = set(psutil.Process().children(recursive=True))
    try:
        yield
    finally:
        started = [child for child in psutil.Process().children() if child not in earlier and _is_ray(child)]
        for process in list(started):
            with contextlib.suppress(psutil.Error):
                started += process.children(recursive=True)
        try:
            if "ray" in sys.modules:
                sys.modules["ray"].shutdown()
        finally:
            for process in started:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            psutil.wait_procs(started, timeout=2)


def _is_ray(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return any(os.path.dirname(str(sys.modules["ray"].__file__)) in part for part in process.cmdline())
    return False


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _silence() -> Iterator[None]:
    """Ray's libraries each set up their own loggers on import, so no level of ours would last."""
    before = logging.root.manager.disable
    if not _is_debugging():
        logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"(ray|optuna)\b")
            yield
    finally:
        logging.disable(before)
