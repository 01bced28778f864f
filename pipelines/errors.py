"""Failures that are not the user's mistake."""


class RunFailed(RuntimeError):
    """Work on Ray failed, even after its retries."""

    @classmethod
    def during(cls, stage: str, error: BaseException | None) -> "RunFailed":
        # Ray's errors hold the worker's whole traceback, whose last line is the cause.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[-1]
        return cls(f"{stage} failed: {cause}\nFinished work is kept. Run the same command again to continue.")
