"""A layout says how one kind of export is recognised, and what its columns mean. docs/exports.md has the keys."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from gp_models.errors import InputError
from gp_models.system.files import PathLike, as_path
from pipelines.corpus.layouts.columns import column_named

ROLES = "author", "name", "bio", "text", "title", "post_id", "date", "lang", "label"
# In any table. A `retweet` of 1 may be a count.
REPOST_FLAGS = {**dict.fromkeys(("is_retweet", "is_repost"), r"^(true|t|yes|1|1\.0)$"), "retweet": "^(true|yes)$"}


def _check_pattern(pattern: str) -> str:
    # Arrow's error is a ValueError, which pydantic reports under the key.
    pc.match_substring_regex(pa.array([""]), pattern)
    return pattern


Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
Pattern = Annotated[str, AfterValidator(_check_pattern)]


class Join(BaseModel):
    """Each record gets, under `into`, that one of the document's `items` whose `key` equals the record's `by`."""

    items: str
    key: str
    by: str
    into: str


class Layout(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str = ""
    about: str = ""
    recognise: list[Names] = []
    format: Literal["json", "table"] | None = None
    # By a file's name, the files beside it that hold no posts.
    companions: dict[str, Names] = {}
    # Where a JSON document keeps its records.
    rows: Names = []
    replies: str | None = None
    join: Join | None = None
    pieces: str | None = None
    nulls: dict[str, str] = {}
    # Further rows of headers.
    header_rows: int = 0
    header_marks: dict[str, Pattern] = {}
    header_sign: Pattern | None = None
    wide_headers: bool = False
    # Of several columns for one role, each row takes the first that is not empty.
    author: Names = []
    name: Names = []
    bio: Names = []
    text: Names = []
    title: Names = []
    post_id: Names = []
    date: Names = []
    lang: Names = []
    label: Names = []
    if_no_author: str | None = None
    # What is not the author's own writing.
    repost: dict[str, Pattern] = {}
    notice: dict[str, Pattern] = {}
    placeholders: list[Pattern] = []
    markup: Literal["html", "html if any", "entities", "none"] = "entities"
    escapes: bool = False
    quotations: list[Pattern] = []
    replace: dict[Pattern, str] = {}

    def recognises(self, headers: Sequence[str], is_json: bool) -> bool:
        has_format = self.format in (None, "json" if is_json else "table")
        return has_format and all(any(column_named(headers, name) for name in names) for names in self.recognise)


# Its roles go by their usual names. Without the space, ">" also starts an emoticon.
# Before a number it means "more than", unless a reply follows.
PLAIN = Layout(id="table", markup="html if any", quotations=[r"(?m)^ *>+ (?:(?:[^\d\n].*)?$|.*\n)"])


@cache
def built_in_layouts() -> dict[str, Layout]:
    # Every command pays for this, and the C loader is ten times as fast.
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    entries = yaml.load(files(__package__).joinpath("layouts.yaml").read_bytes(), loader)
    return {name: Layout(id=name, **keys) for name, keys in entries.items()}


def candidate_layouts(name_or_file: PathLike | None) -> list[Layout]:
    """The one that the user chose, or all the built-in ones."""
    if name_or_file is None:
        return list(built_in_layouts().values())
    known = {PLAIN.id: PLAIN, **built_in_layouts()}
    if str(name_or_file) in known:
        return [known[str(name_or_file)]]
    if not (file := as_path(name_or_file)).is_file():
        raise InputError(f"There is no file {file}. --layout takes a YAML file, or one of: {', '.join(known)}.")
    try:
        keys: Any = yaml.safe_load(file.read_bytes())
        return [Layout.model_validate(keys).model_copy(update={"id": file.name})]
    except yaml.YAMLError as error:
        raise InputError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"{file} is not a layout ({faults}). docs/exports.md lists the keys.") from None


def layout_of(headers: Sequence[str], is_json: bool, name_or_file: PathLike | None) -> Layout:
    layouts = candidate_layouts(name_or_file)
    return (
        layouts[0]
        if name_or_file
        else next((layout for layout in layouts if layout.recognises(headers, is_json)), PLAIN)
    )
