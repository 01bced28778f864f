"""Progress and messages. They go to standard error, which leaves standard output to results."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

# Escape sequences and direction overrides in users' text would act on the terminal, and XML forbids the rest.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LOG_SECONDS = 15


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"Warning: {message}")


@contextmanager
def progress(title: str, total: int, count_done: Callable[[], int]) -> Iterator[None]:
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
            say(f"{title}: {count_done()}/{total} after {time.monotonic() - started:.0f} s")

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
