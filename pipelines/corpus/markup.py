"""Markup, entities and escapes -> the characters that they stand for."""

import html
import json
import re
from contextlib import suppress

# Only with the semicolon: `html.unescape` alone would also rewrite "&copy=1" in a link.
ENTITY = r"&#?\w+;"
HTML_TAG = r"(?i)</(p|a|div|span|b|i|em|strong|li|blockquote)>|<br ?/?>"
# What is left of UTF-8 that was read as Latin-1 or Windows-1252, and saved again.
# Two such characters alone may be chance, so they need a neighbour.
_TAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
DOUBLE_ENCODED = f"[A-Za-z ][Â-ß]{_TAIL}|[Â-ß]{_TAIL}[A-Za-z ]|[Â-ß]{_TAIL}[Â-ß]{_TAIL}|[à-ô]{_TAIL}{_TAIL}"
# R on Windows writes these for whatever its code page lacks.
R_ESCAPE = r"<U\+([0-9A-F]{4}|000[0-9A-F]{5})>"
BACKSLASH_ESCAPE = r"\\[nu]"
_BLOCKS = "p, div, li, h1, h2, h3, h4, h5, h6, pre"
# After a tag's name. An attribute has a value, unlike the words in "a<b and c>d".
_ATTRIBUTES = r"^\s+[\w:-]+=|=[\"']"
_TAGS_WITHOUT_END = {"br", "hr", "p", "li", "wbr"}


def unescape_entities(text: str) -> str:
    return re.sub(ENTITY, lambda entity: html.unescape(entity[0]), text)


def text_with_tags_as_text(text: str) -> str:
    """As `html_as_text`, where a < or an & may also be the author's own."""
    tag_names = _TAGS_WITHOUT_END | set(re.findall(r"</(\w+)>", text.lower()))

    def escaped_unless_tag(match: re.Match[str]) -> str:
        name, rest = match.groups("")
        is_tag = re.search(_ATTRIBUTES, rest) if rest.strip(" /") else name.lower() in tag_names
        return match[0] if is_tag else "&lt;" + match[0][1:]

    text = re.sub(r"&(?!#?\w+;)", "&amp;", text)
    return html_as_text(re.sub(r"<(?!!--)(?:/?([A-Za-z]\w*+)([^<>]*)>)?", escaped_unless_tag, text))


def html_as_text(markup: str) -> str:
    """A quotation is marked as in Markdown, so that it is cut and counted like any other."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup)
    page.strip_tags(["script", "style"])
    for node in page.css("br"):
        node.replace_with("\n")
    for node in page.css(_BLOCKS):
        if node.next:
            node.insert_after("\n\n" if node.tag == "p" else "\n")
    while quotation := page.css_first("blockquote, .quote-inline"):
        quotation.replace_with(f"\n> {' '.join(quotation.text().split())}\n")
    return page.text()


def repair_encoding(text: str) -> str:
    import ftfy

    repaired, steps = ftfy.fix_encoding_and_explain(text, decode_inconsistent_utf8=False)
    # It would also guess at other faults.
    return repaired if ("decode", "utf-8") in (steps or ()) else text


def unescape_r(text: str) -> str:
    """A character past the first 65,536 may come as two halves."""
    halves = re.sub(R_ESCAPE, lambda escape: chr(int(escape[1], 16)), text)
    return _whole_characters(halves)


def unescape_backslashes(text: str) -> str:
    """twarc-csv writes a line break as a backslash and an n, or on request a whole cell as JSON."""
    if text.startswith('"'):
        with suppress(ValueError):
            return _whole_characters(json.loads(text))
    return text.replace("\\n", "\n")


def _whole_characters(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
