"""The language of an author's posts, by Google's Compact Language Detector 3 (CLD3)."""

import re
from collections.abc import Collection, Sequence

import gcld3

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.text.features.normalize import join_posts, replace_references

# The detector's time grows with the text, so a small sample is tried first. Each has this many pieces.
_SMALL_SAMPLE, _LARGE_SAMPLE, _LARGEST_SAMPLE = 3, 12, 48
_PIECE_CHARACTERS = 45
# The small sample is enough if the detector is this sure of it.
_SURE, _SURE_IF_EXPECTED = 0.98, 0.9
# A piece is cut from this much of its post, which leaves room for links and mentions.
_RAW_CHARACTERS = 300
# CLD3 is overconfident on short texts. From so many letters on, it takes this probability to believe it.
_LEAST_PROBABILITY = {300: 0.7, 150: 0.9, 60: 0.95, 40: 0.99, 30: 0.999, 15: 0.9999}
# One Chinese, Japanese or Korean character tells about as much as this many letters.
_LETTERS_PER_SYLLABLE = 4
_SYLLABLE = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]")
# Posts are cleaned in one call, which is faster. This counts as white space, so it ends a link.
_BETWEEN_POSTS = "\x1e"
_ISO_CODES = {"iw": "he", "fil": "tl"}


def identify_languages(authors: Sequence[Author], expected: Collection[str] = ()) -> list[str]:
    """Each author's ISO 639-1 code, or "und" where the posts are too short or too mixed to tell.

    Even a doubtful guess counts if it is one of the `expected` languages.
    """
    detector = gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=4 * _LARGEST_SAMPLE * _PIECE_CHARACTERS)
    return [_identify(author.posts, detector, expected) for author in authors]


def _identify(posts: Sequence[str], detector: gcld3.NNetLanguageIdentifier, expected: Collection[str]) -> str:
    result = detector.FindLanguage(text := sample_of(posts, _SMALL_SAMPLE))
    # An unexpected language costs its author their answer, so it always gets the second look.
    is_enough = result.language in expected and result.probability >= _SURE_IF_EXPECTED
    if not (is_enough or (not expected and result.probability >= max(_SURE, _least_probability(text)))):
        for pieces in _LARGE_SAMPLE, _LARGEST_SAMPLE:
            if (longer := sample_of(posts, pieces)) != text:
                result = detector.FindLanguage(text := longer)
            if result.probability >= _least_probability(text) or result.language in expected:
                break
        else:
            return UNKNOWN_LANGUAGE
    # "ru-Latn" is Russian in Latin letters.
    code = result.language.partition("-")[0]
    return _ISO_CODES.get(code, code)


def sample_of(posts: Sequence[str], pieces: int = _LARGE_SAMPLE) -> str:
    """The openings of evenly spaced posts, without links and mentions. Fewer posts give longer pieces."""
    if not (count := min(pieces, len(posts))):
        return ""
    kept, raw = _PIECE_CHARACTERS * pieces // count, _RAW_CHARACTERS * pieces // count
    chosen = (posts[(2 * number + 1) * len(posts) // (2 * count)][:raw] for number in range(count))
    cleaned = replace_references(_BETWEEN_POSTS.join(chosen), url="", mention="")
    return join_posts([post.lstrip()[:kept] for post in cleaned.split(_BETWEEN_POSTS, count - 1)])


def _least_probability(text: str) -> float:
    letters = sum(map(str.isalpha, text))
    if not text.isascii():
        letters += (_LETTERS_PER_SYLLABLE - 1) * len(_SYLLABLE.findall(text))
    return next((least for fewest, least in _LEAST_PROBABILITY.items() if letters >= fewest), float("inf"))
