"""Pronouns that authors state."""

import pytest

from gp_models import Author
from gp_models.profiles.pronouns import stated_pronouns

STATED = {
    "female": [
        *(
            "she/her",
            "Runner. She / Her / Hers.",
            "writer she/her london",
            "(she, her)",
            "she|her",
            "𝐬𝐡𝐞/𝐡𝐞𝐫",
            "she-her",
        ),
        *(
            "Pronouns: she",
            "Professor of Biology (she/her)",
            "ella/she",
            "she/her/ella",
            "ela/dela",
            "sie/ihr",
            "zij/haar",
            "она/её",
            "elle/she",
        ),
    ],
    "male": ["he/him", "Dad (he, him, his)", "HE/HIM 🎸", "él/he", "he/him/el", "er/ihm", "il/lui", "ele/dele"],
    "other": [
        *("they/them", "she/they", "he/they", "They/She", "she/her, they/them", "she/her or he/him", "he/she/they"),
        *("xe/xem", "ze/hir", "fae/faer", "it/its", "he/it", "she/any", "any pronouns", "Pronouns: any", "ella/elle"),
        *("pronouns: she, they", "iel/ellui", "elu/delu", "25 | he/she | artist", "she/her/they", "he/him/xe/xem"),
        *("she/her + they", "he/him or they", "she/thon", "they/theirs", "él/elle"),
        *("she & they", "she+they", "he or they", "any/all", "iel", "#theythem"),
    ],
    "": [
        *("", "he/she who dares wins", "I love her/him", "To each his/her own", "s/he", "and/or", "on/off", "LA/NY"),
        *("https://example.org/she/her", "example.com/he/him", "@she_her", "She loves her dog", "I told them they can"),
        *("IT/HR manager", "la/lo", "He is risen", "Ella Fitzgerald fan", "all/any", "she/herbal tea", "him/her"),
        *("Is she her own boss?", "el/la estudiante", "they/we", "Ask him/her/them about it", "he/she/it is grammar"),
        *("Dad of a trans kid (she/her)", "my dog (he/him) is my life"),
    ],
}


def stated(bio, lang="en", name=""):
    return stated_pronouns([Author("a", lang, name=name, bio=bio)])[0]


@pytest.mark.parametrize(("bio", "answer"), [(bio, answer) for answer, bios in STATED.items() for bio in bios])
def test_a_bio_states_pronouns_or_not(bio, answer):
    assert stated(bio) == answer


def test_a_display_name_may_state_them_but_a_first_name_does_not():
    assert stated("", name="Sam (they/them)") == "other"
    assert stated("", "es", name="Ella") == ""


def test_a_single_spanish_pronoun_counts_outside_sentences():
    bios = [
        "Madrid | ella | 25",
        "(él)",
        "Docente. Elle.",
        "Todo por ella",
        "Él es mi pastor",
        "Dios, Él, mi familia",
        "Él 💍 2019",
    ]
    assert [stated(bio, "es") for bio in bios] == ["female", "male", "other", "", "", "", ""]


def test_elle_is_she_in_french_and_neutral_in_spanish():
    assert [stated("pronoms: elle", lang) for lang in ("fr", "es", "und")] == ["female", "other", ""]
    assert [stated("elle/she", lang) for lang in ("fr", "es")] == ["female", "other"]
