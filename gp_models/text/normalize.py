"""An author's posts -> one document, with placeholders for links, mentions and hashtags."""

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


def to_document(posts: Sequence[str], *, keep_hashtags: bool, mark_post_ends: bool) -> str:
    """Join the posts that hold any text, and replace what names a page, a person or a topic."""
    text = (f" {POST_END} " if mark_post_ends else " ").join(filter(None, map(str.strip, posts)))
    # The round trip turns lone surrogates, which JSON allows and UTF-8 does not, into "?".
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Links go first, because they may hold "@" and "#".
    text = _MENTION.sub(MENTION, _BARE_URL.sub(URL, _URL.sub(URL, text)))
    return text if keep_hashtags else _HASHTAG.sub(HASHTAG, text)
