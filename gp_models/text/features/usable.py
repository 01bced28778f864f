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
        points, letters = np.frombuffer(text.encode("utf-32-le"), np.uint32), Counter[str]()
        # Most text is ASCII, which needs no look-up.
        letters["LATIN"] = int(np.count_nonzero((points | 32) - ord("a") < 26))
        distinct, counts = np.unique(points[points > 127], return_counts=True)
        for point, count in zip(distinct.tolist(), counts.tolist(), strict=True):
            if point not in scripts:
                scripts[point] = _script(chr(point))
            letters[scripts[point]] += count
        del letters[""]
        counted.append(+letters)
    return counted


def known_scripts(letters: Sequence[Counter[str]], least_share: float = 0.01) -> list[str]:
    """Those that make up this share of the average author's letters."""
    shares: dict[str, float] = {}
    for by_script in letters:
        for script, count in by_script.items():
            shares[script] = shares.get(script, 0) + count / by_script.total()
    least = least_share * sum(shares.values())
    return sorted(script for script, share in shares.items() if share >= least or script == _EMOJI)


def usable_lengths(letters: Sequence[Counter[str]], scripts: Sequence[str]) -> np.ndarray:
    """The number of known letters and emoji, or 0 for a text that is mostly in other scripts."""
    known = np.array([sum(by_script[script] for script in scripts) for by_script in letters], int)
    totals = np.array([by_script.total() - by_script[_EMOJI] for by_script in letters], int)
    foreign = np.array(
        [sum(n for script, n in by_script.items() if script not in (*scripts, _EMOJI)) for by_script in letters], int
    )
    return np.where((foreign > 0) & (totals - foreign <= _READABLE_SHARE * totals), 0, known)


def why_unusable(has_text: np.ndarray, letters: Sequence[Counter[str]], lengths: np.ndarray) -> np.ndarray:
    return np.array(["" if length else _reason(has_text[row], letters[row]) for row, length in enumerate(lengths)])


def _reason(has_text: bool, letters: Counter[str]) -> str:
    if not has_text:
        return "no text"
    if not letters:
        return "no words (only links, mentions, numbers or punctuation)"
    script = max(letters, key=lambda script: (script != _EMOJI, letters[script]))
    return f"text in a script that the model was not trained on ({script if script == 'CJK' else script.title()})"


def _script(character: str) -> str:
    category = unicodedata.category(character)
    # Emoji that are newer than Python's tables are unassigned.
    if category == "So" or (category == "Cn" and character >= "\U0001f000"):
        return _EMOJI
    return unicodedata.name(character, "OTHER").split()[0] if category[0] == "L" else ""
