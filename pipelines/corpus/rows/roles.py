"""Which of a table's columns has which role: by the user's word, by its layout, or by the usual names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gp_models.errors import InputError
from pipelines.corpus.formats.table import Batch, Table, is_filled, matches
from pipelines.corpus.layouts.columns import column_named, columns_named, is_guess, likely_columns, listed
from pipelines.corpus.layouts.layout import PLAIN, ROLES, Layout, layout_of
from pipelines.corpus.options import TableOptions

_NUMBER = r"^[-+]?[\d.,]+$"
# Where several columns might have one of these roles, the user must choose.
_CHOSEN_ROLES = "author", "text", "label", "lang"


class NoTextColumn(InputError):
    pass


class OtherRoles(Exception):
    """Later rows of JSON brought columns that change how the earlier ones must be read."""

    def __init__(self, source: str, headers: list[str]) -> None:
        self.source, self.headers = source, headers


@dataclass(frozen=True)
class Roles:
    """Each role's `columns`, of which a row takes the first that is not empty. `more_texts` each give another post.

    `guessed` are the roles whose column might as well mean something else.
    """

    layout: Layout
    headers: list[str]
    columns: dict[str, list[str]]
    more_texts: list[str]
    guessed: list[str]

    @property
    def other_columns(self) -> list[str]:
        """Those that an author keeps. An export has hundreds, which `--by` reads only when asked."""
        used = {
            header
            for role in _CHOSEN_ROLES
            if role not in self.guessed or role != "label"
            for header in self.columns[role]
        }
        kept = self.headers if self.layout is PLAIN or not self.layout.text else []
        return [header for header in dict.fromkeys(kept) if header and header not in {*used, *self.more_texts}]

    def marked(self, batch: Batch, marks: Mapping[str, str]) -> np.ndarray:
        """A mask of the rows in which any of these columns matches its pattern."""
        found = [(header, pattern) for name, pattern in marks.items() for header in columns_named(self.headers, name)]
        masks = [matches(batch.column(header), f"(?i){pattern}") for header, pattern in found]
        return np.any([np.zeros(batch.size, bool), *masks], axis=0)


def batches_with_roles(
    table: Table, options: TableOptions, required: Sequence[str], known_headers: Sequence[str] = ()
) -> Iterator[tuple[Batch, Roles]]:
    """Without any further rows of headers. `known_headers` are those that an earlier attempt met."""
    roles, questions, first = None, dict(table.questions), None
    for batch in table.batches():
        if not batch.size:
            continue
        if roles is None or not set(batch.headers) <= set(roles.headers):
            earlier = roles.headers if roles else list(known_headers)
            headers = earlier + [header for header in batch.headers if header not in earlier]
            layout = layout_of(headers, table.is_json, options.layout)
            if first is None:
                first = batch = _below_headers(batch, layout, questions)
            later = _Finder(table.source, headers, questions, first, layout, options, required).roles()
            if roles and _essentials(later) != _essentials(roles):
                raise OtherRoles(table.source, headers)
            roles = later
        yield batch, roles


def _essentials(roles: Roles) -> tuple[object, ...]:
    """A layout's further columns for a role change nothing for rows that lack them."""
    if roles.layout is PLAIN:
        return roles.columns["author"], roles.columns["text"], "label" in roles.guessed
    return roles.layout.id, bool(roles.columns["author"])


def _below_headers(batch: Batch, layout: Layout, questions: dict[str, str]) -> Batch:
    """Fills in `questions` from the first of a survey's further rows of headers."""
    is_header = Roles(layout, batch.headers, {}, [], []).marked(batch, layout.header_marks)[: layout.header_rows]
    if count := int(np.cumprod(is_header).sum()):
        questions.update((header, batch.column(header)[0].as_py()) for header in batch.headers)
    return batch.without_first(count) if count else batch


@dataclass(frozen=True)
class _Finder:
    source: str
    headers: list[str]
    questions: Mapping[str, str]
    sample: Batch
    layout: Layout
    options: TableOptions
    required: Sequence[str]

    def roles(self) -> Roles:
        options = self.options
        named = options.named | {"name": options.name_column, "bio": options.bio_column}
        # A table of labels needs no more than its required columns, whatever else it holds.
        wanted = ROLES if "text" in self.required else self.required
        columns = {role: self._columns(role, named.get(role)) if role in wanted else [] for role in ROLES}
        guessed = [role for role in _CHOSEN_ROLES if not named[role] and self._is_guess(role, columns[role])]
        if "label" in guessed and (self.layout is not PLAIN or not options.guess_labels):
            columns["label"], guessed = [], [role for role in guessed if role != "label"]
        if self.layout is PLAIN:
            columns["post_id"] = [header for header in columns["post_id"] if header not in columns["author"]]
            columns["bio"] = [header for header in columns["bio"] if header not in columns["text"]]
        if options.text_columns:
            columns["title"] = []
        if options.no_profile:
            columns["name"] = columns["bio"] = []
        more_texts = [self._columns("text", name)[0] for name in options.text_columns[1:]]
        for role in self.required:
            if not columns[role] and not (role == "text" and columns["title"]):
                raise self._missing(role, f"{role} column")
        return Roles(self.layout, self.headers, columns, more_texts, guessed)

    def _columns(self, role: str, named: str | None) -> list[str]:
        if named:
            by_question = [header for header, text in self.questions.items() if columns_named([text], named)]
            if not (found := columns_named(self.headers, named) or by_question):
                raise self._missing(role, f"column {named!r}")
            return self._only(role, found)
        in_layout = (column_named(self.headers, name) for name in getattr(self.layout, role))
        if found := list(dict.fromkeys(filter(None, in_layout))):
            return found
        if role == "text":
            return self._usual_text_columns()
        is_looked_for = (
            self.layout is PLAIN or role in ("label", "lang") or not (self.layout.recognise or self.layout.author)
        )
        found = likely_columns(self.headers, role) if is_looked_for else []
        return self._only(role, found) if role in _CHOSEN_ROLES else found[:1]

    def _usual_text_columns(self) -> list[str]:
        """The whole text goes before a cut one. A survey has no usual place for it."""
        if found := [
            header for name in ("full_text", "text") for header in self._only("text", columns_named(self.headers, name))
        ]:
            return found
        headers = list(self.headers) if self.layout is PLAIN or not self.layout.recognise else []
        while numeric := [header for header in likely_columns(headers, "text") if self._holds_numbers(header)]:
            headers = [header for header in headers if header not in numeric]
        return self._only("text", likely_columns(headers, "text"))

    def _holds_numbers(self, header: str) -> bool:
        cells = self.sample.column(header)
        return bool(is_filled(cells).any() and (matches(cells, _NUMBER) == is_filled(cells)).all())

    def _is_guess(self, role: str, columns: list[str]) -> bool:
        return bool(columns) and not getattr(self.layout, role) and is_guess(columns[0], role)

    def _only(self, role: str, found: list[str]) -> list[str]:
        if len(found) > 1:
            raise InputError(f"{self.source} has several likely {role} columns: {', '.join(found)}. {_fix(role)}")
        return found

    def _missing(self, role: str, what: str) -> InputError:
        message = f"{self.source} has no {what}. Its columns are: {listed(self.headers, self.questions)}. {_fix(role)}"
        return NoTextColumn(message) if role == "text" else InputError(message)


def _fix(role: str) -> str:
    return "Rename one of them." if role == "lang" else f"Name the right one with --{role}-column."
