"""What a name or a handle says of gender, without any training: by its first name, its title and its ending."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gp_models.profiles.lexicon import Lexicon, load_lexicon
from gp_models.profiles.spelling import in_ascii, is_full_name, name_words, plain_name

# No name is surer than 99%: people use others' names, and the lexicon has errors.
_MOST_LOG_ODDS = math.log(99)
# A match that is less likely than this to be a first name says nothing.
_LEAST_TRUST = 0.3
# A later word is as often a surname, and many surnames are men's first names.
_TRUST_IN_LATER_WORD = 0.5
# A first name with weaker log-odds than this leaves the decision to a second one, as in Jean-Paul.
_UNISEX = 1.0
# Each letter that a match explains makes it this many times likelier than chance, and so does ending with the word.
_ODDS_PER_LETTER = 12
_SHORTEST_PREFIX, _LONGEST_PREFIX = 3, 12
# "Sarah Kay, London" is not "Surname, First": its first word is this many times more common as a first name.
_FAR_COMMONER = 30

# As in "saraaah".
_STRETCHED = re.compile(r"(.)\1{2,}")

_TITLE_LOG_ODDS = 3.0
_TITLES = {
    **dict.fromkeys(("mrs", "ms", "miss", "lady", "madame", "mme", "frau", "sra", "srta", "senora", "ponia"), 1),
    **dict.fromkeys(("mr", "mister", "sir", "lord", "monsieur", "herr", "senor", "ponas"), -1),
}
_NOUN_LOG_ODDS = 2.0
# Short ones must be a word of their own, since "mom" also starts "moment".
_GENDERED_NOUN = re.compile(
    r"(?P<female>girl|princess|goddess|mommy|(?:queen|lady|woman|mama|wife|diva)\b|\b(?:mom|mum|gal|chick|chica)\b)"
    r"|(?:boy|guy|dude|daddy|uncle)\b|\b(?:dad|man|bro|papa|king|chico)\b"
)
_NEUTRAL_TITLES = {"dr", "prof", "professor", "rev", "sr", "hon", "rt", "sen", "rep", "dj", "coach", "chef"}
# Before a first name and a surname, these are titles too.
_TITLES_OR_NAMES = {
    *("dean", "bishop", "major", "pastor", "judge", "justice", "mayor", "captain", "general", "colonel", "sergeant"),
    *(
        "senator",
        "governor",
        "councillor",
        "cllr",
        "reverend",
        "rabbi",
        "canon",
        "deacon",
        "doctor",
        "nurse",
        "officer",
    ),
}
_PLACEHOLDERS = {
    "unknown",
    "anonymous",
    "anon",
    "deleted",
    "deleted account",
    "none",
    "null",
    "nan",
    "na",
    "user",
    "guest",
}
_WITH_TWO_SURNAMES = "es", "ca", "gl", "pt"
_OF_SOMEONE = re.compile(r" (?:of|to) .*", re.IGNORECASE)
# "MS Dhoni" is no Ms.
_INITIALS = re.compile(r"[A-Z]{2} .*[a-z]")
# Whoever writes Mx asks not to be read as either.
_NONBINARY_TITLE = "mx"
# Words that are common surnames too, such as Church and Hall, are left out.
_ORGANISATION = re.compile(
    r"\b(?:inc|ltd|llc|gmbh|corp|plc|uab|company|group|agency|association|foundation|institute|society|council|"
    r"committee|department|ministry|university|college|school|academy|library|museum|gallery|theat(?:re|er)|hospital|"
    r"clinic|cent(?:re|er)|club|fc|team|news|times|daily|journal|magazine|radio|fm|media|records|studios?|shop|store|"
    r"boutique|cafe|restaurant|hotel|services|solutions|systems|network|project|festival|airport|police|county|city|"
    r"jobs|updates|fans|bot|universidad|fundacion|asociacion|ayuntamiento|ministerio|instituto|colegio|grupo|partido|"
    r"noticias|diario|revista|tienda|universitetas|mokykla|gimnazija|savivaldybe|ministerija|centras|klubas)\b"
    r"|^(?:st|saint|san|santa) "
)
# "Smith & Sons", "Sarah and Tom", "Sarah's Bakery".
_NOT_ONE_PERSON = re.compile(r"\w (?:&|and) \w|\w['’]s\b", re.IGNORECASE)

# Lithuanian endings, without their diacritics. The first pattern leaves out Braithwaite, Whyte, gigabyte and acolyte.
_DISTINCTIVE_ENDING = re.compile(
    r"\w{3}(?:(?P<female>iene|(?<!w)aite|iute|(?<![bchl])yte)|auskas|inskas|aitis|[ae]vicius|iunas)$"
)
_LITHUANIAN_ENDING = re.compile(r"\w{3}(?:(?P<female>e)|[aiyu]s)$")
_DISTINCTIVE_LOG_ODDS = 6.0


@dataclass(frozen=True)
class _Form:
    """How to read a full name or a handle. `words` and `chance` weigh two other readings against a first name."""

    words: float
    chance: float
    most_trust: float
    has_glued_words: bool
    ending_log_odds: float


_FULL_NAME = _Form(words=0.02, chance=1e-3, most_trust=1, has_glued_words=False, ending_log_odds=3)
_HANDLE = _Form(words=3, chance=1, most_trust=0.92, has_glued_words=True, ending_log_odds=1)
_INSIDE = replace(_HANDLE, chance=3, most_trust=0.7)


def name_log_odds(names: Sequence[str], lang: str) -> np.ndarray:
    """For each name or handle, the log-odds of female against male at equal priors, or NaN if it says nothing."""
    by_name = {name: _log_odds(plain_name(name), lang, load_lexicon()) for name in set(names) if name}
    return np.array([by_name.get(name) or np.nan for name in names], float).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)


def _log_odds(name: str, lang: str, lexicon: Lexicon) -> float:
    """0 where it says nothing, as in the functions below."""
    by_turned = _log_odds_in_order(_first_name_first(name, lexicon), name, lang, lexicon)
    before, comma, _ = name.partition(",")
    # "Mike Jones, Virginia" may as well be a name and a place. Only where two surnames are usual is it clear.
    if comma and is_full_name(before) and lang not in _WITH_TWO_SURNAMES:
        return 0 if _log_odds_in_order(before, before, lang, lexicon) * by_turned < 0 else by_turned
    return by_turned


def _log_odds_in_order(in_order: str, name: str, lang: str, lexicon: Lexicon) -> float:
    # In "Mom of Jack", the name is someone else's.
    spelled = name_words(_OF_SOMEONE.sub("", in_order))
    words = [_STRETCHED.sub(r"\1", in_ascii(word)) for word in spelled]
    if not words or words[0] == _NONBINARY_TITLE or " ".join(words) in _PLACEHOLDERS:
        return 0
    if _ORGANISATION.search(" ".join(map(in_ascii, name_words(name)))):
        return 0
    form = _FULL_NAME if is_full_name(name) or "," in name else _HANDLE
    if form is _FULL_NAME and _NOT_ONE_PERSON.search(name):
        return 0
    while (len(words) > 1 and words[0] in _NEUTRAL_TITLES) or (len(words) > 2 and words[0] in _TITLES_OR_NAMES):
        words, spelled = words[1:], spelled[1:]
    if len(words) > 1 and words[0] in _TITLES and not _INITIALS.match(name):
        # What follows may be a surname, as in Mrs James.
        return _TITLES[words[0]] * _TITLE_LOG_ODDS
    by_noun = _by_noun(words) if form is _HANDLE else 0
    return (by_noun or _by_first_name(words, form, lexicon)) + _by_ending(spelled, words, lang, form, lexicon)


def _first_name_first(name: str, lexicon: Lexicon) -> str:
    """Turns "Surname, First" round, but not "First Surname, PhD"."""
    before, comma, after = name.partition(",")
    if not comma:
        return name
    left, right = ([in_ascii(word) for word in name_words(part)] for part in (before, after))
    if len(left) > 1 and right and right[0] not in _TITLES and right[0] not in _NEUTRAL_TITLES:
        is_first_already = lexicon.name_share(left[0]) > _FAR_COMMONER * lexicon.name_share(right[0])
        return name if is_first_already else f"{after} {before}"
    return f"{after} {before}"


def _by_first_name(words: list[str], form: _Form, lexicon: Lexicon) -> float:
    if form is _FULL_NAME:
        if len(words[0]) == 1:
            # After an initial comes a second first name only if a surname follows.
            words = [word for word in words if len(word) > 1]
            if len(words) < 2:
                return 0
        if all(map(lexicon.is_word, words)):
            # "Lucky Star" is more likely a phrase than a name.
            form = _HANDLE
    if first := _match(words[0], form, lexicon):
        return (abs(first) < _UNISEX and _match(" ".join(words[:2]), _FULL_NAME, lexicon)) or first
    later = (_match(word, _HANDLE, lexicon, _TRUST_IN_LATER_WORD) for word in words[1:])
    return next(filter(None, later), 0) or (_inside(words[0], lexicon) if form.has_glued_words else 0)


def _inside(word: str, lexicon: Lexicon) -> float:
    """A first name after an ordinary word, as in "happysarah"."""
    if lexicon.is_word(word):
        return 0
    starts = (
        start for start in range(2, min(len(word) - _SHORTEST_PREFIX, _LONGEST_PREFIX)) if lexicon.is_word(word[:start])
    )
    return max((_match(word[start:], _INSIDE, lexicon) for start in starts), key=abs, default=0)


def _by_noun(words: list[str]) -> float:
    """A handle such as "gamer_girl" or "cooldad" says it in a word."""
    signs = {1 if noun["female"] else -1 for noun in _GENDERED_NOUN.finditer(" ".join(words))}
    return sum(signs) * _NOUN_LOG_ODDS


def _match(word: str, form: _Form, lexicon: Lexicon, most_trust: float = 1) -> float:
    """Weighs each reading of a word by how common it is and how many letters it explains.

    So "davidanders" starts with David rather than the rare Davida, and "marketwatch" with a word rather than Mark.
    """
    prefixes = range(_SHORTEST_PREFIX, min(len(word), _LONGEST_PREFIX + 1)) if form.has_glued_words else ()
    as_name, as_female, as_other = 0.0, 0.0, form.chance
    for length in (*prefixes, len(word)):
        if (row := lexicon.rows.get(word[:length])) is not None:
            fit = _ODDS_PER_LETTER ** (length + (length == len(word)))
            as_name += fit * lexicon.as_name[row]
            as_female += fit * lexicon.as_name[row] * lexicon.female[row]
            as_other += fit * lexicon.as_word[row] * form.words
    if (trust := most_trust * form.most_trust * as_name / (as_name + as_other)) < _LEAST_TRUST:
        return 0
    # The small term keeps a name that only women or only men have from giving infinite odds.
    female = trust * as_female / as_name + (1 - trust) / 2
    return math.log((female + 1e-3) / (1 - female + 1e-3))


def _by_ending(spelled: list[str], words: list[str], lang: str, form: _Form, lexicon: Lexicon) -> float:
    """A Lithuanian surname marks gender. Endings that other languages have too count only in Lithuanian."""
    for as_spelled, word in zip(spelled, words, strict=True):
        if as_spelled.endswith("ė"):
            return _DISTINCTIVE_LOG_ODDS
        if (ending := _DISTINCTIVE_ENDING.search(word)) and not lexicon.is_word(word):
            return _DISTINCTIVE_LOG_ODDS * (1 if ending["female"] else -1)
    if lang == "lt" and (ending := _LITHUANIAN_ENDING.search(words[-1])) and not lexicon.is_word(words[-1]):
        return form.ending_log_odds * (1 if ending["female"] else -1)
    return 0
