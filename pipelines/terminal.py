"""A program on a terminal: progress and messages go to standard error, which leaves standard output to results."""

import errno
import gc
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from gp_models.errors import InputError
from pipelines.errors import RunFailed, storage_errors_explained
from pipelines.reporter import Reporter, printable, reporting_to

_LOG_SECONDS = 15
_WRONG_PATH = FileNotFoundError, FileExistsError, PermissionError, NotADirectoryError, IsADirectoryError
_ALSO_YOUR_FILES = "Also replace files that are not this command's untouched output, with any labels in them."
OverwriteFiles = Annotated[bool, typer.Option("--overwrite", help=_ALSO_YOUR_FILES)]


class TerminalReporter(Reporter):
    def info(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    def warning(self, message: str) -> None:
        self.info(f"Warning: {message}")

    @contextmanager
    def progress(self, title: str, total: int, count_done: Callable[[], int]) -> Iterator[None]:
        """A bar on a terminal, and an occasional line in a log.

        It asks `count_done` from a thread of its own, because Ray's `fit` calls keep the main one.
        """
        console, stop, started = Console(stderr=True), threading.Event(), time.monotonic()
        columns = TextColumn(f"{title:<7}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        bar = Progress(*columns, console=console, redirect_stdout=False)
        task = bar.add_task(title, total=total)

        def show() -> None:
            if console.is_terminal:
                bar.update(task, completed=count_done())
            else:
                self.info(f"{title}: {count_done()}/{total} after {time.monotonic() - started:.0f} s")

        def watch() -> None:
            while not stop.wait(0.5 if console.is_terminal else _LOG_SECONDS):
                show()

        watcher = threading.Thread(target=watch, daemon=True)
        if console.is_terminal:
            bar.start()
        show()
        watcher.start()
        try:
            yield
            show()
        finally:
            stop.set()
            watcher.join()
            if console.is_terminal:
                bar.stop()


def run_program(program: typer.Typer, name: str) -> None:
    """A mistake or a failure ends it with one message, and no traceback."""
    # A terminal that cannot show a label or a path is no reason to fail.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # At the default rate, collecting garbage takes a fifth of the time of the imports.
    gc.set_threshold(100_000)
    # As an exception, so that Ray is shut down and locks are released.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    reporter = TerminalReporter()
    try:
        with reporting_to(reporter), storage_errors_explained():
            program(prog_name=name)
    except (InputError, RunFailed, OSError) as error:
        if os.environ.get("GP_DEBUG"):
            raise
        reporter.info(printable(f"Error: {_keywords_as_flags(str(error))}"))
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            reporter.info("Free some space where -o writes, and in TMPDIR and GP_CACHE, the cache.")
        sys.exit(2 if isinstance(error, (InputError, *_WRONG_PATH)) else 1)


def _keywords_as_flags(message: str) -> str:
    return re.sub(r"`([a-z_]+)=`", lambda keyword: "--" + keyword[1].replace("_", "-"), message)
