import resource
import sys
from contextlib import contextmanager


@contextmanager
def largest_file(size):
    """The system refuses to write past this size, as on a full disk. Unlike a small file system, it needs no rights."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # An import meanwhile would leave its bytecode cut short for good.
    was_off, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        sys.dont_write_bytecode = was_off
