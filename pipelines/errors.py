"""Failures that are not the user's mistake."""

from collections.abc import Iterator
from contextlib import contextmanager


class RunFailed(RuntimeError):
    """Work on Ray failed, even after its retries."""

    @classmethod
    def during(cls, stage: str, error: BaseException | None) -> "RunFailed":
        # Ray's own errors may hold a whole traceback, whose last line is the cause.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[-1]
        return cls(f"{stage} failed: {cause}\nFinished work is kept. Run the same command again to continue.")


@contextmanager
def storage_errors_explained() -> Iterator[None]:
    """s3fs turns a store's refusals into `OSError`, but passes on its client's own errors, as of the network."""
    try:
        yield
    except Exception as error:
        # Imported late, since they would slow every start.
        from aiohttp import ClientPayloadError
        from botocore.exceptions import BotoCoreError
        from botocore.parsers import ResponseParserError

        if not isinstance(error, BotoCoreError | ResponseParserError | ClientPayloadError):
            raise
        raise RunFailed(
            f"Could not use the S3 storage: {error}\n"
            "Check the network, AWS_ENDPOINT_URL and your credentials, then run the same command again. "
            "Finished work is kept."
        ) from error
