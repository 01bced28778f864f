"""A name or a handle -> its words."""

import re
import unicodedata

from anyascii import anyascii

# Longer than any real name. It bounds the work on a column that holds something else.
_MOST_CHARACTERS = 100
_LETTERS = re.compile(r"[^\W\d_]+")
_CAPITALS, _DIGIT = re.compile("[A-ZÀ-ÖØ-ÞЀ-Я]+"), re.compile(r"\d")
_APOSTROPHE = re.compile("['’]")
# Where a word starts inside SarahKay or JKSarah.
_CAPITAL = re.compile("(?<=[a-zß-ÿ])(?=[A-ZÀ-Þ])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Latin, Greek and Cyrillic. In other scripts, spelling a name in Latin letters loses what tells names apart.
_ALPHABETIC = re.compile("[a-z\u00df-\u052f\u1e00-\u1fff]+")


def plain_name(name: str) -> str:
    """With decorative letters such as 𝓢 as plain ones. "Mª" is short for María."""
    return unicodedata.normalize("NFKC", name[:_MOST_CHARACTERS].replace("Mª", "María "))


def name_words(name: str) -> list[str]:
    """The runs of letters in a `plain_name`, in lower case. A handle is also split at its capitals."""
    name = _APOSTROPHE.sub("", name)
    # Lower-casing the Turkish İ would leave a combining dot, which is no letter.
    return _LETTERS.findall((name if is_full_name(name) else _CAPITAL.sub(" ", name)).replace("İ", "I").lower())


def name_shape(name: str) -> str:
    """How a `plain_name` is typed: "Sarah_k92" is "Ⓐⓐ_ⓐ⑨⑨", with one sign for each run of capitals or small letters."""
    return _DIGIT.sub("⑨", _LETTERS.sub("ⓐ", _CAPITALS.sub("Ⓐ", name)))


def is_full_name(name: str) -> bool:
    """Whether it has words with spaces between them, which a handle never has."""
    return " " in name and sum(bool(_LETTERS.search(part)) for part in name.split()) > 1


def in_ascii(word: str) -> str:
    """As the lexicon spells it. A word in a script that the lexicon cannot serve stays as it is."""
    return word if word.isascii() or not _ALPHABETIC.fullmatch(word) else _APOSTROPHE.sub("", anyascii(word)).lower()
