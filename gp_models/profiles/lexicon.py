"""First names and ordinary words, with how common each is. `make_lexicon.py` writes the file, NOTICE has its terms.

Saved models with a `first_name` view read this file, so a change to it changes their answers.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from safetensors.numpy import load_file

LEXICON_FILE = Path(__file__).with_name("lexicon.safetensors")
# Shares are stored per million, which keeps the rarest within the range of 16-bit floats.
MILLION = 1e6


@dataclass(frozen=True)
class Lexicon:
    """`rows` has each term's row in the lists. Terms are in lower-case ASCII, and a double name has a space.

    `as_name` is the share of people with that first name, and `female` the share of women among them.
    `as_word` is the term's share of running English or Spanish text.
    """

    rows: dict[str, int]
    as_name: list[float]
    female: list[float]
    as_word: list[float]

    def name_share(self, term: str) -> float:
        return self.as_name[self.rows[term]] if term in self.rows else 0.0

    def is_word(self, term: str) -> bool:
        """Whether it is more common as a word than as a first name."""
        return term in self.rows and self.as_word[self.rows[term]] > self.name_share(term)


@cache
def load_lexicon() -> Lexicon:
    arrays = load_file(LEXICON_FILE)
    terms = arrays["terms"].tobytes().decode().split("\n")
    as_name, as_word = ((arrays[column].astype(float) / MILLION).tolist() for column in ("as_name", "as_word"))
    return Lexicon(dict(zip(terms, range(len(terms)), strict=True)), as_name, arrays["female"].tolist(), as_word)
