"""How much of an author's text a model can read: letters of the scripts that it was trained on, and emoji."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from gp_models.core.author import Author
from gp_models.text.features.normalize import join_posts, replace_references

_EMOJI = "EMOJI"
# A text is unreadable if no more than this share of its letters is known.
_READABLE_SHARE = 0.2


def count_letters(authors: Iterable[Author]) -> list[Counter[str]]:
    """Each author's letters by script, and emoji, outside links and mentions."""
    scripts: dict[int, str] = {}
    counted = []
    for author in authors:
        text = replace_references(join_posts(author.posts), url="", mention="")
        points, signs = np.frombuffer(text.encode("utf-32-le"), np.uint32), Counter[str]()
        # Most text is ASCII, which needs no look-up.
        signs["LATIN"] = int(np.count_nonzero((points | 32) - ord("a") < 26))
        distinct, counts = np.unique(points[points > 127], return_counts=True)
        for point, count in zip(distinct.tolist(), counts.tolist(), strict=True):
            if point not in scripts:
                scripts[point] = _script(chr(point))
            signs[scripts[point]] += count
        del signs[""]
        counted.append(+signs)
    return counted


def known_scripts(signs: Sequence[Counter[str]], least_share: float = 0.01) -> list[str]:
    """Those that make up this share of the average author's signs."""
    shares: dict[str, float] = {}
    for own in signs:
        for script, count in own.items():
            shares[script] = shares.get(script, 0) + count / own.total()
    least = least_share * sum(shares.values())
    return sorted(script for script, share in shares.items() if share >= least or script == _EMOJI)


def usable_lengths(signs: Sequence[Counter[str]], scripts: Sequence[str]) -> np.ndarray:
    """The number of known signs, or 0 for a text that is mostly in other scripts."""
    known = np.array([sum(own[script] for script in scripts) for own in signs], int)
    letters = np.array([own.total() - own[_EMOJI] for own in signs], int)
    foreign = np.array([sum(n for script, n in own.items() if script not in (*scripts, _EMOJI)) for own in signs], int)
    return np.where((foreign > 0) & (letters - foreign <= _READABLE_SHARE * letters), 0, known)


def why_unusable(authors: Sequence[Author], signs: Sequence[Counter[str]], lengths: np.ndarray) -> np.ndarray:
    return np.array(["" if length else _reason(authors[row], signs[row]) for row, length in enumerate(lengths)])


def _reason(author: Author, signs: Counter[str]) -> str:
    if not author.has_text:
        return "no text"
    if not signs:
        return "no words (only links, mentions, numbers or punctuation)"
    script = max(signs, key=lambda script: (script != _EMOJI, signs[script]))
    return f"text in a script that the model was not trained on ({script if script == 'CJK' else script.title()})"


def _script(sign: str) -> str:
    category = unicodedata.category(sign)
    # Emoji that are newer than Python's tables are unassigned.
    if category == "So" or (category == "Cn" and sign >= "\U0001f000"):
        return _EMOJI
    return unicodedata.name(sign, "OTHER").split()[0] if category[0] == "L" else ""
