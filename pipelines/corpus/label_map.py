"""`--label-map`, and the letters that cannot do without it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from gp_models.core.label_spelling import is_ambiguous, parse_labels, spelling
from gp_models.errors import InputError

# `M=female,V=male,9=`, or the same as a mapping.
LabelMap = str | Mapping[Any, str | None] | None
READ_AS_NO_LABEL = "Values read as no label (see --label-map)"


def parse_label_map(label_map: LabelMap) -> dict[str, str | None]:
    """Spelling -> label, or None for no label."""
    if isinstance(label_map, str):
        parts = [part.rpartition("=") for part in label_map.split(",") if part.strip()]
        pairs = [(spelling(old), new) for old, _, new in parts]
    elif isinstance(label_map, Mapping | None):
        pairs = [(spelling(str(old)), "" if new is None else str(new)) for old, new in (label_map or {}).items()]
    else:
        pairs = [("", "")]
    if not all(old for old, _ in pairs):
        raise InputError(f"--label-map takes OLD=NEW pairs, such as M=female,V=male,9=, not {label_map!r}.")
    meanings, recoded = parse_labels((new for _, new in pairs), none_is_class=True), dict[str, str | None]()
    for old, new in pairs:
        if is_ambiguous(meanings[new]):
            raise InputError(f"--label-map turns {old} into {new}, which is ambiguous. Write female or male there.")
        if recoded.setdefault(old, meanings[new]) != meanings[new]:
            raise InputError(f"--label-map gives {old} two meanings. Keep one of them.")
    # pandas writes a code as 1.0 once its column has a gap.
    return {f"{old}.0": new for old, new in recoded.items() if re.fullmatch(r"-?\d+", old)} | recoded


def ambiguity(labels: Iterable[str | None], source: str) -> str | None:
    """What to tell the user, if any of these labels is a letter that was not settled."""
    if not (letters := sorted({label.upper() for label in labels if label and is_ambiguous(label)})):
        return None
    return (
        f"Cannot tell which gender {' or '.join(letters)} stands for in {source}: M, for one, is a man in English "
        f"but a woman in Spanish and Lithuanian. Pass --label-map {','.join(f'{letter}=…' for letter in letters)} "
        "with female or male for each, as in --label-map M=female,V=male."
    )
