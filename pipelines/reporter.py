"""Where progress and messages go: to the reporter that the caller supplies, or else to Python's logging."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# Escape sequences and direction overrides in users' text would act on the terminal, and XML forbids the rest.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Reporter:
    """Override what you want to show. This one logs to `gender_profiler`, which by default prints only warnings."""

    def info(self, message: str) -> None:
        _log(logging.INFO, message)

    def warning(self, message: str) -> None:
        _log(logging.WARNING, message)

    def progress(self, title: str, total: int, count_done: Callable[[], int]) -> AbstractContextManager[None]:
        """Entered for as long as a stage runs. `count_done` may be called from any thread."""
        return nullcontext()


_current: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


def current_reporter() -> Reporter:
    return _current.get() or Reporter()


@contextmanager
def reporting_to(reporter: Reporter | None) -> Iterator[None]:
    token = _current.set(reporter or _current.get())
    try:
        yield
    finally:
        _current.reset(token)


def uses_reporter(command: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """All that the command says goes to its keyword argument `reporter`."""

    @wraps(command)
    def reporting(*arguments: Any, **keywords: Any) -> Result:
        with reporting_to(keywords.get("reporter")):
            return command(*arguments, **keywords)

    return reporting


def say(message: str) -> None:
    current_reporter().info(printable(message))


def warn(message: str) -> None:
    current_reporter().warning(printable(message))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def _log(level: int, message: str) -> None:
    # Past `logging.disable`, by which Ray's own logs are silenced while it runs.
    if level >= (logger := logging.getLogger("gender_profiler")).getEffectiveLevel():
        logger.handle(logger.makeRecord(logger.name, level, __file__, 0, message, (), None))
