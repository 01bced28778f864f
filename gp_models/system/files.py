"""Paths, local or `s3://`, behind one interface."""

import bz2
import errno
import gzip
import hashlib
import lzma
import os
import re
import sys
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

import platformdirs
from upath import UPath

from gp_models.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PathLike = str | os.PathLike | UPath
Item = TypeVar("Item")
Result = TypeVar("Result")
FREE_SPACE = "Free some space on its disk, and run the same command again."
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    # Reddit's dumps need a window of 2 GB.
    ".zst": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
}
COMPRESSED_ENDINGS = tuple(_DECOMPRESSORS)


def as_path(path: PathLike) -> UPath:
    """An absolute path, because Ray's workers run in another folder."""
    text = str(path) if isinstance(path, UPath) else os.fspath(path)
    if "://" not in text:
        return UPath(os.path.abspath(os.path.expanduser(text)), protocol="")
    try:
        # Other processes write to the same store, so a remembered listing would go stale.
        return UPath(text, use_listings_cache=False)
    except (ValueError, ImportError) as error:
        raise InputError(f"Cannot open {text}: {error}. Use a local path or an s3:// address.") from None


def reachable(path: PathLike) -> UPath:
    """`as_path`, checked: a store that refuses us would otherwise look as if it were empty."""
    located = as_path(path)
    if not is_local(located):
        try:
            located.fs.info(located.path)
        except FileNotFoundError:
            pass
        except Exception as error:
            raise InputError(f"Cannot reach {located}: {error}. Check the address and your credentials.") from error
    return located


def is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")


def cache_folder() -> UPath:
    return as_path(os.environ.get("GP_CACHE") or platformdirs.user_cache_dir("gender-profiler"))


def files_under(folder: UPath) -> list[UPath]:
    """Every file below a folder, sorted, without the hidden ones that desktops leave behind."""
    if is_local(folder):
        # fsspec does not follow links to folders, and corpora are often put together from links.
        walk = os.walk(folder.path, followlinks=True)
        found = (Path(parent, name).as_posix() for parent, _, names in walk for name in names)
    else:
        found = folder.fs.find(folder.path)
    names = sorted(name[len(folder.path.rstrip("/")) + 1 :] for name in found)
    litter = ("thumbs.db", "desktop.ini")
    return [folder / name for name in names if "/." not in f"/{name}" and not name.lower().endswith(litter)]


def valid_text(name: str) -> str:
    """A file's name that can be written anywhere, even if its bytes are not UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def safe_name(text: str) -> str:
    """A user's text as one file name. Letters stay, and whatever a file system may act on is %-escaped."""
    name = re.sub(r'^\.|[\x00-\x1f/\\:*?"<>|%]', lambda match: f"%{ord(match[0]):02X}", text)
    if len(name.encode()) <= 200:
        return name
    return f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"


def content_hash(path: UPath) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


@contextmanager
def open_bytes(path: UPath) -> Iterator[IO[bytes]]:
    """Decompressed, if the name has one of the `COMPRESSED_ENDINGS`."""
    try:
        with path.open("rb") as file, _DECOMPRESSORS.get(path.suffix.lower(), nullcontext)(file) as content:
            yield content
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise InputError(f"Could not read {path}: {error}.") from error


@contextmanager
def explaining_full_disk(place: str, fix: str) -> Iterator[None]:
    """The system's own error does not say which disk is full."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(f"Could not write to {place}: {error.strerror}. {fix}") from error


@contextmanager
def atomic_writer(path: UPath) -> Iterator[IO[bytes]]:
    """Readers see the old file or the whole new one, whatever happens to the writer."""
    if not is_local(path):
        # An object store publishes an upload only when it is committed.
        upload = path.fs.open(path.path, "wb", autocommit=False)
        with upload:
            yield upload
        upload.commit()
        return
    unfinished = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with explaining_full_disk(str(path), FREE_SPACE):
            path.parent.mkdir(parents=True, exist_ok=True)
            with unfinished.open("wb") as file:
                yield file
            os.replace(unfinished.path, path.path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_atomically(path: UPath, content: bytes | str) -> None:
    with atomic_writer(path) as file:
        file.write(as_bytes(content))


def as_bytes(content: bytes | str) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """An ordered, lazy `map` for work that waits on storage."""
    with ThreadPoolExecutor(16) as pool:
        for batch in batched(items, 256):
            yield from pool.map(function, batch)
