"""Labels that may be a mistake, for `check` and for a labelled sample."""

from collections.abc import Mapping
from difflib import get_close_matches

TYPOS = "Labels that look like typos (see --label-map)"
OWN_CLASSES = "Labels that are each a class of their own, unless --label-map recodes them"


def meant_by_typo(label: str, spellings: Mapping[str, str]) -> str | None:
    """`spellings` has the label that each right spelling stands for."""
    # Bands such as 18-24 and 18-29 look alike on purpose.
    close = [] if any(map(str.isdigit, label)) else get_close_matches(label, spellings, 1, 0.74)
    return spellings[close[0]] if close else None
