"""An author's rows may lie anywhere in a table, so posts wait in a temporary database, which spills to disk."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class PostStore:
    """`posts` come with their author's number, and `source` names the table."""

    def __init__(self, posts: Iterable[tuple[int, str]], source: str) -> None:
        self._source, self._database = source, sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        with self._explaining_a_full_disk():
            self._database.execute("CREATE TABLE posts (author INTEGER, text TEXT)")
            self._database.executemany("INSERT INTO posts VALUES (?, ?)", posts)
            self._database.execute("CREATE INDEX by_author ON posts (author)")

    def posts_of(self, author_number: int) -> tuple[str, ...]:
        # Reading also writes, when it pushes unsaved pages out of the cache.
        with self._explaining_a_full_disk():
            rows = self._database.execute("SELECT text FROM posts WHERE author = ? ORDER BY rowid", [author_number])
            return tuple(text for (text,) in rows)

    @contextmanager
    def _explaining_a_full_disk(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(
                f"Could not keep the posts of {self._source} in the temporary folder ({error}). It needs about as "
                "much room as their text. Free some space, or set TMPDIR (TMP on Windows) to a folder with more."
            ) from error
