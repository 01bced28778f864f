"""The pronouns that authors state in their bio or their display name."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.text.features.normalize import replace_references

OTHER = "other"

# Each is the forms of one pronoun. Two forms of the same one make a statement, as in "she/her" or "er/ihm".
_FORMS = {
    FEMALE: (
        "she her hers herself", "ella la", "ela dela", "sie ihr ihre", "elle la", "zij ze haar", "lei la",
        "hon henne", "hun hende henne", "ona jej", "ji jos", "она её ее", "вона її",
    ),
    MALE: (
        "he him his himself", "él el lo", "ele dele", "er ihm ihn", "il lui", "hij hem zijn", "lui lo",
        "han honom ham", "on jego", "jis jo", "он его", "він його",
    ),
    OTHER: (
        "they them their theirs themself", "elle le", "elu delu", "iel ellui", "hen hun henom", "die hen diens",
        "dey deren dem", "они их", "вони їх", "it its", "xe xem xyr xir", "ze zie zir hir zem", "ey em eir",
        "fae faer", "ae aer", "ve ver vis", "ne nem nir", "thon thons",
    ),
}  # fmt: skip
_PRONOUNS = [(answer, set(forms.split())) for answer, pronouns in _FORMS.items() for forms in pronouns]
# Words that are nothing but a pronoun, so that sets may mix them, as in "she/they" or "él/he".
_PLAIN = {
    **dict.fromkeys(("she", "her", "hers", "ella", "ela", "elle"), FEMALE),
    **dict.fromkeys(("he", "him", "his", "él", "ele"), MALE),
    **dict.fromkeys(("they", "them", "elu", "iel", "xe", "xem", "ze", "zie", "zir", "hir", "ey", "fae", "dey"), OTHER),
}
# Beside a plain pronoun, these are a further choice, as in "he/it" or "she/any".
_FURTHER = {"it", "its", "any", "all", "ellx", "thon"}

_WORD = r"[^\W\d_]+"
_KNOWN = "|".join(sorted({*_PLAIN, *_FURTHER}.union(*(forms for _, forms in _PRONOUNS))))
# After "he/him" or "she/her", other signs than a slash may add a pronoun, as in "she/her + they".
_SLASHED = re.compile(rf"\b(?:{_KNOWN})(?: ?[/|\\] ?(?:{_KNOWN})\b)+(?:(?: ?[+&,] ?| or )they\b(?![ '’]\w))?")
# Without a slash, only what no sentence has: "she her", "they-them", "he, him".
_UNSLASHED = re.compile(
    r"\b(?:she[ ,.·•_-]+her|he[ ,.·•_-]+him|they[ ,.·•_-]+them|s?he(?:[ _-]| ?[&+] ?| or )they)\b(?! \w)"
)
_NAMED = re.compile(rf"\bprono(?:uns?|mbres?|ms?|mes?|men|mi) ?[:=] ?((?:{_WORD}(?:, ?| or | ?/ ?)?)+)")
# Alone between separators, as in "Madrid | ella | 25".
_ALONE = re.compile(r"(?:^|[|·•(]) *(ella|él|elle|iel) *(?=$|[|·•)])|\. (elle)\.$", re.MULTILINE)
_ANY = re.compile(r"\b(?:(?:any|all) (?:pronouns|prns)|any ?/ ?all(?! \w)|cualquier pronombre|todos los pronombres)\b")
# As in "dad of a trans kid (she/her)". Those are not the author's.
_SOMEONE_ELSES = re.compile(
    r"\b((?:my|our|of|to)(?: \w+){0,3} "
    r"(?:kid|child|baby|daughter|son|partner|wife|husband|dog|cat|pup|puppy)s?) ?\(.*?\)"
)
_BARE_LINK = re.compile(r"\b[\w-]+\.(?:com|org|net|ee|ly|me|co|io|tv)/\S*")
# Every statement has one of these. It spares most bios the patterns above.
_HINT = re.compile(r"[/|\\]|prono|prns|él|iel|ell[ae]|he[\W_]+(?:her|him)|they")


def stated_pronouns(authors: Sequence[Author]) -> list[str]:
    """For each author "female", "male", "other" or "". A mixed set, they/them and neopronouns are all "other"."""
    return [_stated(f"{author.name}\n{author.bio}", author.lang) for author in authors]


def _stated(profile: str, lang: str) -> str:
    text = unicodedata.normalize("NFKC", profile).lower()
    if not _HINT.search(text):
        return ""
    text = _SOMEONE_ELSES.sub(r"\1", _BARE_LINK.sub("", replace_references(text, url="", mention="")))
    answers = set(_statements(text.replace("theythem", "they/them"), lang)) - {""}
    return OTHER if len(answers) > 1 else next(iter(answers), "")


def _statements(text: str, lang: str) -> Iterator[str]:
    if _ANY.search(text):
        yield OTHER
    for match in (*_SLASHED.finditer(text), *_UNSLASHED.finditer(text)):
        words = re.findall(_WORD, match[0])
        if not _is_generic(words, text[: match.start()], text[match.end() :]):
            yield _meaning(words, lang)
    for match in _NAMED.finditer(text):
        for word in re.findall(_WORD, match[1]):
            yield OTHER if word in _FURTHER else _plain_meaning(word, lang)
    # Ella and Elle are first names too, so they count alone only in a Spanish bio.
    for word in map("".join, _ALONE.findall(text.partition("\n")[2])):
        if lang == "es" or word == "iel":
            yield _plain_meaning(word, lang)


def _meaning(words: list[str], lang: str) -> str:
    """Of a set of pronouns, or "" if the words are not one."""
    plain = {_plain_meaning(word, lang, words) for word in words} - {""}
    if len(set(words)) < 2:
        # "ella/ella" and "elle/elle" are how some write a single pronoun.
        return next(iter(plain), "")
    whole = [answer for answer, forms in _PRONOUNS if len(forms.intersection(words)) > 1]
    if whole and any(forms.issuperset(words) for _, forms in _PRONOUNS):
        return whole[0]
    if not whole and not (plain and sum(word in _PLAIN or word in _FURTHER or word == "el" for word in words) > 1):
        return ""
    answers = plain.union(whole, [OTHER] * bool(_FURTHER.intersection(words)), [MALE] * ("el" in words))
    return OTHER if len(answers) > 1 else answers.pop()


def _plain_meaning(word: str, lang: str, beside: Sequence[str] = ()) -> str:
    """Of one word. "Elle" is "she" in French, and neutral in Spanish."""
    if word == "elle" and (lang == "es" or {"ella", "él"}.intersection(beside)):
        return OTHER
    # Where the language is not known to be French, only "she" beside it settles which is meant.
    if word == "elle" and lang != "fr" and not {"she", "her"}.intersection(beside):
        return ""
    return _PLAIN.get(word, "")


def _is_generic(words: list[str], before: str, after: str) -> bool:
    """Whether it stands for anyone in a sentence, as in "he/she who dares" or "I love her/him"."""
    meanings = {MALE if word == "el" else _PLAIN.get(word) for word in words}
    if not {FEMALE, MALE} <= meanings or {"she", "her"} <= set(words) or {"he", "him"} <= set(words):
        return False
    is_in_sentence = bool(re.search(r"\w $", before) or re.match(r" \w", after))
    # "he/she/they" is a statement wherever it stands, since an author who says so must not be guessed at.
    return "they" not in words and (is_in_sentence or "him" in words or "his" in words)
