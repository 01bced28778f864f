"""Identifying an author's language."""

import pytest

from gp_models import Author
from gp_models.text.language import identify_languages

POSTS = {
    "en": "We walked to the station this morning, because the weather was far too nice to take the bus again.",
    "es": "Esta mañana fuimos andando a la estación, porque hacía demasiado buen tiempo para coger el autobús.",
    "it": "Questa mattina siamo andati a piedi alla stazione, perché il tempo era troppo bello per prendere l'autobus.",
    "nl": "Vanochtend zijn we naar het station gelopen, omdat het weer veel te mooi was om de bus te nemen.",
    "lt": "Šį rytą ėjome į stotį pėsčiomis, nes oras buvo pernelyg gražus, kad vėl važiuotume autobusu.",
    "uk": "Сьогодні вранці ми пішли на вокзал пішки, бо погода була надто гарною, щоб знову їхати автобусом.",
    "ar": "ذهبنا إلى المحطة مشيا هذا الصباح، لأن الطقس كان جميلا جدا ولم نرغب في ركوب الحافلة مرة أخرى.",
    "he": "הלכנו הבוקר ברגל לתחנה, כי מזג האוויר היה יפה מדי בשביל לנסוע שוב באוטובוס.",
    "ja": "今朝は天気が良かったので駅まで歩きました。",
}


def language_of(*posts):
    return identify_languages([Author("a", posts=posts)])[0]


def test_each_author_gets_the_iso_code_of_their_language():
    assert identify_languages([Author(lang, posts=[post]) for lang, post in POSTS.items()]) == list(POSTS)


@pytest.mark.parametrize(
    "posts", [(), (" ",), ("ok",), ("haha lol yes",), ("😀" * 99,), ("12 345 " * 30,), ("\ud83d\0",)]
)
def test_too_little_text_is_undetermined(posts):
    assert language_of(*posts) == "und"


def test_links_and_mentions_are_not_read():
    references = "@the_weather_was_far_too_nice https://example.org/we/walked/to/the/station/this/morning "
    assert language_of(references * 2) == "und"
    assert language_of(references * 2 + POSTS["lt"]) == "lt"


def test_the_sample_is_spread_over_the_posts():
    assert language_of(*[POSTS["en"]] * 12, *[POSTS["uk"]] * 88) == "uk"


def test_more_posts_are_read_where_the_first_few_say_nothing():
    posts = ["ok" if number in (2, 6, 10) else POSTS["lt"] for number in range(12)]
    assert language_of(*posts) == "lt"
