"""The groups that `--by` asks for: the values of one column, or the combinations of several."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from gp_models.core.author import UNKNOWN_LANGUAGE
from gp_models.errors import InputError
from pipelines.corpus.base import Corpus
from pipelines.corpus.layouts.columns import column_to_group_by

NO_VALUE = "(none)"
_CROSSED = " × "
_MOST_GROUPS = 10_000
# Past this many groups, a column in which most values have a single author is a timestamp or an id.
_MOST_GROUPS_OF_ONE = 200

By = str | Sequence[str] | None
# An author's language and id. Two languages' folders may hold different people under one id.
AuthorKey = tuple[str, str]


@dataclass(frozen=True)
class Groups:
    """`name` is that of the column, or of the crossed columns."""

    name: str
    by_author: dict[AuthorKey, list[str]]

    def of(self, lang: str, author_id: str) -> list[str]:
        """An author is also found under the language of the model that read them, whatever their own tag was."""
        found = self.by_author.get((lang, author_id)) or self.by_author.get((UNKNOWN_LANGUAGE, author_id))
        return found or self._by_id[author_id]

    @cached_property
    def _by_id(self) -> dict[str, list[str]]:
        return {author_id: groups for (_, author_id), groups in self.by_author.items()}


def read_groups(corpus: Corpus, by: By) -> Groups | None:
    """An author is in every group in which they have a row."""
    if not by:
        return None
    columns = [by] if isinstance(by, str) else list(dict.fromkeys(by))
    name = _CROSSED.join(columns)
    # Most authors have one group, and share its list.
    lists, ungrouped, found = dict[str, list[str]](), [NO_VALUE], dict[AuthorKey, list[str]]()
    for author, cells in _cells(corpus, columns):
        if not any(cells):
            found.setdefault(author, ungrouped)
            continue
        group = _CROSSED.join([cell or NO_VALUE for cell in cells])
        alone, earlier = lists.setdefault(group, [group]), found.get(author, ungrouped)
        if earlier is ungrouped or group not in earlier:
            found[author] = alone if earlier is ungrouped else earlier + alone
        if len(lists) > _MOST_GROUPS:
            raise _too_many(name, f"more than {_MOST_GROUPS:,} groups", lists)
    sizes = Counter(chain.from_iterable(groups for groups in found.values() if groups is not ungrouped))
    if len(sizes) > _MOST_GROUPS_OF_ONE and 2 * sum(size == 1 for size in sizes.values()) > len(sizes):
        raise _too_many(name, f"{len(sizes):,} groups, most of them of one author", lists)
    return Groups(name, found)


def _cells(corpus: Corpus, columns: Sequence[str]) -> Iterator[tuple[AuthorKey, list[str]]]:
    """Each row's cells in these columns. `lang` is the author's language, whatever the row says."""
    others = [column for column in columns if column != "lang"]
    rows: Iterable[tuple[AuthorKey, Sequence[str]]]
    if corpus.cells and others:
        # In a table, an id is one author.
        languages = {author.id: author.lang for author in corpus}
        rows = (((languages[key], key), cells) for key, cells in corpus.cells(others) if key in languages)
    else:
        known = {(author.lang, author.id): author.columns for author in corpus}
        headers = [*dict.fromkeys(chain.from_iterable(known.values())), "lang"]
        wanted = [column_to_group_by(headers, column, corpus.source) for column in others]
        rows = (
            (key, [key[0] if header == "lang" else str(values.get(header) or "") for header in wanted])
            for key, values in known.items()
        )
    for key, cells in rows:
        by_column = dict(zip(others, cells, strict=True)) | {"lang": key[0]}
        yield key, [by_column[column] for column in columns]


def _too_many(name: str, count: str, groups: Iterable[str]) -> InputError:
    return InputError(
        f"--by {name} gives {count}, such as {next(iter(groups))!r:.60}. Name a column whose values many authors "
        "share: for a timestamp, add one with its month."
    )
