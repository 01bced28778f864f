"""The look-up of first names, titles and Lithuanian endings."""

import numpy as np
import pytest

from gp_models.profiles.first_names import name_log_odds
from gp_models.profiles.spelling import name_shape


@pytest.mark.parametrize(
    ("name", "sign"),
    [
        ("Emma Example, Austin TX", 1),
        ("Mike Example, Virginia", -1),
        ("Dad of Emma", -1),
        ("Mom of Jack", 1),
        ("MS Example", 0),
    ],
)
def test_a_place_or_someone_elses_name_never_gives_the_other_gender(name, sign):
    assert np.sign(np.nan_to_num(odds(name))) in (0, sign)


def test_two_surnames_come_first_in_spanish_and_a_placeholder_is_no_name():
    assert odds("Martín López, Inés", "es") > 0.8 > -0.8 > odds("Dean Example")
    assert np.isnan(odds("Unknown"))


def test_a_names_shape_tells_digits_from_letters():
    assert name_shape("Sarah_k92") == "Ⓐⓐ_ⓐ⑨⑨"


def odds(name, lang="en"):
    return name_log_odds([name], lang)[0]


@pytest.mark.parametrize(
    "name",
    [
        *(
            "Sarah Example",
            "SARAH EXAMPLE",
            "James, Sarah",
            "Dean Sarah Example",
            "Major Sarah Example",
            "Sarah Example, PhD",
        ),
        *(
            "Sarah Example, London",
            "Dr. Sarah James",
            "Mrs John Example",
            "🌸 Sarah 🌸 Example",
            "𝓢𝓪𝓻𝓪𝓱",
            "Zoë Example",
        ),
        *("María José Ejemplo", "Mª Ejemplo", "M. Carmen Ejemplo", "Małgorzata Przykład", "Ольга Пример", "İrem Örnek"),
        *(
            "sarah_k92",
            "SarahKay",
            "sarahk",
            "@sarah.k",
            "JKSarah",
            "happysarah",
            "saraaah",
            "gamer_girl",
            "Ine\u0301s Ejemplo",
        ),
    ],
)
def test_womens_names(name):
    assert odds(name) > 0.8


@pytest.mark.parametrize(
    "name",
    [
        "José María Ejemplo",
        "Jean-Paul Exemple",
        "Will Exampleson",
        "Mr Kelly",
        "davidanders",
        "TheRealJohn",
        "Cool_Dad",
    ],
)
def test_mens_names(name):
    assert odds(name) < -0.8


@pytest.mark.parametrize(
    "name",
    [
        *("", " ", "12345", "🌸", "\ud83d", ",", "xqzt_99", "J. Thomas", "Mx Sarah Example", "王伟", "x" * 10_000),
        *("marketwatch", "love", "Happy Days", "Real Madrid", "hygiene", "Victoria University", "VirginiaNews"),
        *("Sarah's Bakery", "Sarah & Tom", "San Diego", "Fundación Carolina"),
    ],
)
def test_words_organisations_and_the_unknown_say_nothing(name):
    assert np.isnan(odds(name))


def test_a_doubtful_match_has_weaker_odds():
    assert odds("Sarah Example") > odds("sarah_k92") > odds("k_sarah") > 0
    assert odds("tom_q") < odds("tomqz") < 0


@pytest.mark.parametrize("surname", ["Pavyzdienė", "Pavyzdaitė", "Pavyzdytė", "Pavyzdutė", "Pavyzdžiūtė", "Pavyzdė"])
def test_lithuanian_womens_endings_count_in_any_language_and_without_diacritics(surname):
    plain = surname.translate(str.maketrans("ėūž", "euz"))
    assert odds(f"Q. {surname}") > 4
    assert odds(f"Q. {plain}", "lt") > 2
    assert np.isnan(odds(f"Q. {plain}")) == (plain in ("Pavyzdute", "Pavyzde"))


def test_endings_that_other_languages_share_count_only_in_lithuanian():
    assert odds("Q. Pavyzdauskas") < -4
    assert odds("Q. Pavyzdys", "lt") < -2
    assert np.isnan(name_log_odds(["Q. Pavyzdys", "Q. Braithwaite", "Q. Whyte"], "en")).all()
    assert odds("Andrea Pavyzdauskas") < 0


def test_the_answers_keep_the_order_of_the_names():
    np.testing.assert_array_equal(np.sign(name_log_odds(["John", "", "Mary", "John"], "en")), [-1, np.nan, 1, -1])
    assert name_log_odds([], "en").shape == (0,)
