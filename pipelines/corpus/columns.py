"""Telling which of a table's columns is which."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from gp_models.errors import InputError
from pipelines.corpus.base import Problems, clean

# Per role: its own name, its usual synonyms, then names that might as well mean something else.
_NAMES = {
    "author": (
        "author",
        "authorid user userid username screenname handle account accountid authorname speaker speakerid "
        "participant participantid respondent respondentid",
        "id name",
    ),
    "text": (
        "text",
        "texts tweet tweets tweettext fulltext post posts posttext message messages content body comment "
        "comments utterance speech",
        "document documents caption status",
    ),
    "label": ("gender", "sex authorgender usergender", "label class"),
    "lang": ("lang", "language", ""),
}

Wanted = Mapping[str, str | None]


@lru_cache(4096)
def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", clean(header).lower())


def _candidates(headers: Sequence[str], role: str, named: str | None) -> list[str]:
    if named:
        return [named] if named in headers else [header for header in headers if _key(header) == _key(named)]
    tiers = ([header for header in headers if _key(header) in tier.split()] for tier in _NAMES[role])
    return next(filter(None, tiers), [])


def header_likeness(cells: Sequence[str], wanted: Wanted) -> int:
    """How many of the wanted roles these cells name."""
    return sum(bool(_candidates(cells, role, named)) for role, named in wanted.items())


def find_columns(
    headers: Sequence[str], wanted: Wanted, required: Sequence[str], source: str, problems: Problems
) -> dict[str, str]:
    """Role -> header, for the roles found. `wanted` gives each role's column, where the user named it."""
    found = {}
    for role, named in wanted.items():
        candidates = _candidates(headers, role, named)
        fix = "Rename one of them." if role == "lang" else f"Name the right one with --{role}-column."
        if len(candidates) > 1 or (candidates and headers.count(candidates[0]) > 1):
            raise InputError(f"{source} has several likely {role} columns: {', '.join(candidates)}. {fix}")
        if candidates:
            found[role] = candidates[0]
            if _is_guess(candidates[0], role, named):
                problems.add(f"Column taken as the {role} (see --{role}-column)", candidates[0])
        elif named or role in required:
            missing = f"column {named!r}" if named else f"{role} column"
            raise InputError(f"{source} has no {missing}. Its columns are: {_listed(headers)}. {fix}")
    return found


def find_column(headers: Sequence[str], named: str, source: str) -> str:
    """The column that `--by` names."""
    if (header := column_named(headers, named)) is None:
        raise InputError(f"{source} has no column {named!r} for --by. Its columns are: {_listed(headers) or 'none'}.")
    return header


def _listed(headers: Sequence[str]) -> str:
    return ", ".join(f"{header:.30}" for header in headers[:20])


def column_named(headers: Sequence[str], name: str) -> str | None:
    return next(iter(_candidates(headers, "", name)), None)


def guessed_label_column(headers: Sequence[str], named: str | None) -> str | None:
    return next((header for header in _candidates(headers, "label", named) if _is_guess(header, "label", named)), None)


def _is_guess(header: str, role: str, named: str | None) -> bool:
    return not named and _key(header) in _NAMES[role][2].split()


def has_column(headers: Sequence[str], role: str, named: str | None) -> bool:
    return bool(_candidates(headers, role, named))
