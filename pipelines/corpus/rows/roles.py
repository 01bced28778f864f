"""Which of a table's columns has which role: by the user's word, by its layout, or by the usual names."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gp_models.errors import InputError
from pipelines.corpus.formats.table import Batch, Table, is_filled, matches
from pipelines.corpus.layouts.columns import column_named, columns_named, is_guess, likely_columns, listed
from pipelines.corpus.layouts.layout import PLAIN, ROLES, Layout, built_in_layouts, candidate_layouts, layout_of
from pipelines.corpus.options import TableOptions
from pipelines.corpus.rows.profile_columns import VAGUE_HEADERS, is_about_something_else

_NUMBER = r"^[-+]?[\d.,]+$"
# An inner object, or a list of them, as Python or JSON prints it.
_PRINTED_OBJECT = r"""^\[?\{['"][^'"]+['"]:"""
_THREE_LINES = r"\n.+\n+."
# Where several columns might have one of these roles, the user must choose.
_CHOSEN_ROLES = "author", "text", "label", "lang"


class NoTextColumn(InputError):
    pass


class OtherRoles(Exception):
    """Later rows of JSON brought columns that change how the earlier ones must be read."""

    def __init__(self, source: str, headers: list[str]) -> None:
        super().__init__(source, headers)
        self.source, self.headers = source, headers


@dataclass(frozen=True)
class Roles:
    """Each role's `columns`, of which a row takes the first that is not empty. `more_texts` each give another post.

    `guessed` are the roles whose column might as well mean something else. In a table that `has_feeds`, a row
    holds all of an author's posts, a line each. `not_profiles` are columns that only seem to hold names or bios.
    """

    layout: Layout
    headers: list[str]
    columns: dict[str, list[str]]
    more_texts: list[str]
    guessed: list[str]
    has_feeds: bool = False
    not_profiles: Sequence[str] = ()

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
    signed_layout = None
    for batch in table.batches():
        if not batch.size:
            continue
        if roles is None and not table.is_json:
            signed_layout = _layout_by_header_sign(batch, options)
        if (roles.layout if roles else layout_of(batch.headers, table.is_json, options.layout)).wide_headers:
            batch = batch.with_wide_headers()
        if roles is None or not set(batch.headers) <= set(roles.headers):
            earlier = roles.headers if roles else list(known_headers)
            headers = earlier + [header for header in batch.headers if header not in earlier]
            layout = signed_layout or layout_of(headers, table.is_json, options.layout)
            if first is None:
                first = batch = _below_headers(batch, layout, questions)
            try:
                later = _Finder(table.source, headers, questions, first, layout, options, required).roles()
            except NoTextColumn:
                _refuse_printed_objects(batch, _holders_of_text(layout), table)
                raise
            if roles and essentials(later) != essentials(roles):
                raise OtherRoles(table.source, headers)
            roles = later
        _refuse_printed_objects(batch, roles.columns["author"], table)
        if roles.columns["text"] and not options.text_columns:
            _refuse_printed_objects(batch, _holders_of_text(roles.layout) - set(roles.columns["text"]), table)
        yield batch, roles


def _holders_of_text(layout: Layout) -> set[str]:
    """The keys under which an export's JSON has posts. A plain table may be the flattened form of any export."""
    layouts = built_in_layouts().values() if layout is PLAIN else [layout]
    return {name.partition(".")[0] for each in layouts for name in each.text if "." in name} | set(layout.rows)


def _refuse_printed_objects(batch: Batch, names: Collection[str], table: Table) -> None:
    """Saving JSON records as a flat table prints each inner object into one cell."""
    for header in () if table.is_json else (header for header in batch.headers if header in names):
        if (is_object := matches(batch.column(header), _PRINTED_OBJECT)).any():
            raise InputError(
                f"Line {batch.lines[int(is_object.argmax())]} of {table.source} has a whole object in the column "
                f"{header!r}, as when pandas saves JSON records as a table, so authors or posts lie hidden in it. Read "
                "the JSON itself, or save the records unflattened, with to_json('posts.jsonl', orient='records', "
                "lines=True)."
            )


def essentials(roles: Roles) -> tuple[object, ...]:
    """A layout's further columns for a role change nothing for rows that lack them."""
    if roles.layout is PLAIN:
        return roles.columns["author"], roles.columns["text"], "label" in roles.guessed
    return roles.layout.id, bool(roles.columns["author"])


def _layout_by_header_sign(batch: Batch, options: TableOptions) -> Layout | None:
    """A survey that was cut to a few columns is still known by its further rows of headers."""
    return next((layout for layout in candidate_layouts(options.layout) if _signed_rows(batch, layout)), None)


def _signed_rows(batch: Batch, layout: Layout) -> int:
    """How many rows there are up to the last that has the layout's `header_sign`."""
    if not layout.header_sign:
        return 0
    top = replace(batch, cells=lambda header: batch.cells(header)[: layout.header_rows])
    found = (np.flatnonzero(matches(top.column(header), layout.header_sign)) for header in batch.headers)
    return max((int(row) + 1 for rows in found for row in rows), default=0)


def _below_headers(batch: Batch, layout: Layout, questions: dict[str, str]) -> Batch:
    """Fills in `questions` from the first of a survey's further rows of headers."""
    is_header = Roles(layout, batch.headers, {}, [], []).marked(batch, layout.header_marks)[: layout.header_rows]
    if count := max(int(np.cumprod(is_header).sum()), _signed_rows(batch, layout)):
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
        not_profiles = []
        for role in "name", "bio":
            if not named[role] and self._is_about_something_else(columns[role], columns["author"]):
                not_profiles += columns[role]
                columns[role] = []
        more_texts = [self._columns("text", name)[0] for name in options.text_columns[1:]]
        if self.layout.if_no_author and not columns["author"]:
            raise InputError(
                f"{self.source} has no author column. {self.layout.if_no_author} Or name one with --author-column."
            )
        for role in self.required:
            if not columns[role] and not (role == "text" and columns["title"]):
                raise self._missing(role, f"{role} column")
        return Roles(self.layout, self.headers, columns, more_texts, guessed, self._has_feeds(columns), not_profiles)

    def _is_about_something_else(self, headers: list[str], author_headers: list[str]) -> bool:
        if self.layout is not PLAIN or not any(columns_named(headers, name) for name in VAGUE_HEADERS):
            return False
        rows = pa.array(map(str, range(self.sample.size)))
        authors = self.sample.first_filled(author_headers) if author_headers else rows
        return is_about_something_else(authors, self.sample.first_filled(headers))

    def _has_feeds(self, columns: Mapping[str, list[str]]) -> bool:
        """Whether no author has a second row, and at least half of the texts have three lines or more."""
        if self.layout is not PLAIN or not columns["text"]:
            return False
        authors, texts = (self.sample.first_filled(columns[role]) for role in ("author", "text"))
        authors = authors.filter(is_filled(authors))
        long_texts = int(matches(texts, _THREE_LINES).sum())
        return len(pc.unique(authors)) == len(authors) and 2 * long_texts >= int(is_filled(texts).sum()) > 0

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
        if role == "author" and not is_looked_for:
            # An export may have lost its own column, and been given another.
            found = [header for header in likely_columns(self.headers, role) if not is_guess(header, role)]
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
