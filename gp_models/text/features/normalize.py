"""An author's posts -> one document, and the ways in which it may be normalised."""

import re
import unicodedata
from collections.abc import Sequence

URL, MENTION, HASHTAG = "HTTPURL", "@MENTION", "#HASHTAG"
POST_END = "␞"

# Each pattern starts with a literal, which lets `re` skip to it instead of trying every position.
_URL = re.compile(r"https?://\S+")
_BARE_URL = re.compile(r"www\.(?<!\wwww\.)\w\S*")
_MENTION = re.compile(r"@(?<!\w@)\w+")
# Python's \w leaves out combining marks, which are part of words in Arabic and Indic scripts.
_MARKS = "".join(chr(point) for point in range(0x300, 0x1E00) if unicodedata.category(chr(point))[0] == "M")
_HASHTAG = re.compile(rf"#(?<!\w#)[\w{_MARKS}]+")
_WITHOUT_DIACRITICS = str.maketrans("ąčęėįšųūžĄČĘĖĮŠŲŪŽ", "aceeisuuzACEEISUUZ")


def join_posts(posts: Sequence[str], *, mark_post_ends: bool = False) -> str:
    """The posts that hold any text, in one spelling whatever system wrote their accents and line ends."""
    text = (f" {POST_END} " if mark_post_ends else " ").join(filter(None, map(str.strip, posts)))
    # The round trip turns lone surrogates, which JSON allows and UTF-8 does not, into "?".
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    return text.replace("\r\n", "\n").replace("\r", "\n")


def replace_references(text: str, *, url: str, mention: str) -> str:
    """Links go first, because they may hold "@"."""
    return _MENTION.sub(mention, _BARE_URL.sub(url, _URL.sub(url, text)))


def with_placeholders(text: str, *, keep_hashtags: bool) -> str:
    """Replace what names a page, a person or a topic."""
    text = replace_references(text, url=URL, mention=MENTION)
    return text if keep_hashtags else _HASHTAG.sub(HASHTAG, text)


def fold_lithuanian(text: str) -> str:
    """As informal Lithuanian is often typed."""
    return text.translate(_WITHOUT_DIACRITICS)
