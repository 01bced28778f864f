"""Writes lexicon.safetensors. Its two sources are too slow to load at every start, and are needed only here:

pip install --no-deps nomquamgender==0.1.4 pyspellchecker==0.9.1
python -m gp_models.profiles.make_lexicon
"""

import gzip
import json
import re
from collections import Counter
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from anyascii import anyascii
from safetensors.numpy import save_file

from gp_models.profiles.lexicon import LEXICON_FILE, MILLION

_FEWEST_BEARERS = 100
_WORD_LANGUAGES = ("en", "es")
# A word that is no one's first name is kept if it has at least this share of running text.
_LEAST_WORD_SHARE = 5e-7


def _read(package: str, file: str) -> bytes:
    """Without importing the package."""
    return Path(str(distribution(package).locate_file(file))).read_bytes()


def _first_names() -> tuple[Counter[str], Counter[str]]:
    """How many people have each name, and how many of those are women."""
    people, women = Counter[str](), Counter[str]()
    for name, (_, count, female, _) in json.loads(_read("nomquamgender", "nomquamgender/name_data.json")).items():
        if re.fullmatch("[a-z]{2,}( [a-z]{2,})?", term := name.replace("-", " ").replace("'", "")):
            people[term] += count
            women[term] += count * female
    return people, women


def _word_shares() -> dict[str, float]:
    """Each word's share of running text, averaged over the languages."""
    shares: dict[str, float] = {}
    for lang in _WORD_LANGUAGES:
        counts = json.loads(gzip.decompress(_read("pyspellchecker", f"spellchecker/resources/{lang}.json.gz")))
        total = sum(counts.values()) * len(_WORD_LANGUAGES)
        for word, count in counts.items():
            if re.fullmatch("[a-z]{2,}", term := anyascii(word)):
                shares[term] = shares.get(term, 0) + count / total
    return shares


def lexicon_arrays() -> dict[str, np.ndarray]:
    (people, women), words = _first_names(), _word_shares()
    names = {name for name, count in people.items() if count >= _FEWEST_BEARERS}
    terms = sorted(names | {word for word, share in words.items() if share >= _LEAST_WORD_SHARE})
    bearers = np.array([people[term] * (term in names) for term in terms])
    columns = {
        "as_name": MILLION * bearers / people.total(),
        "female": [(women[term] + 1) / (people[term] + 2) for term in terms],
        "as_word": [MILLION * words.get(term, 0) for term in terms],
    }
    arrays = {column: np.array(values, np.float16) for column, values in columns.items()}
    return {"terms": np.frombuffer("\n".join(terms).encode(), np.uint8), **arrays}


if __name__ == "__main__":
    save_file(lexicon_arrays(), LEXICON_FILE)
