"""The shipped model."""

import subprocess
import sys

import numpy as np
import pytest

import gp_models
import pipelines
from gp_models import Author
from gp_models.estimates.likeness import count_tokens
from gp_models.general import FOLDER
from gp_models.profiles.lexicon import LEXICON_FILE
from gp_models.recipe import Recipe
from scripts.general.settings import FEWEST_AUTHORS, LANGUAGES

STEREOTYPES = [
    ("en", "female", "My husband and I baked cookies for the kids. So cute! I love my new dress and my hair."),
    ("en", "male", "My wife got me tickets for the game. Beer with the guys, then fixing the Linux server."),
    ("es", "female", "Estoy muy cansada pero contenta. Fui con mis amigas y mi novio, y estoy emocionada."),
    ("es", "male", "Estoy muy cansado pero contento. Fui con mi novia al partido de futbol, y soy el mejor jugador."),
]


@pytest.fixture(scope="module")
def general():
    return gp_models.load(FOLDER)


def test_it_takes_at_most_8_mb_with_the_name_look_up():
    files = [*(FOLDER / "models").rglob("*.*"), FOLDER / "seen.safetensors", LEXICON_FILE]
    assert sum(file.stat().st_size for file in files) <= 8_000_000


def test_finding_its_folder_loads_no_numerical_library():
    code = "import sys, gp_models.general; sys.exit(bool({'numpy', 'numba', 'torch', 'ray'} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=FOLDER.parent.parent)


def test_it_reads_what_ngram_reads(general):
    own, default = general.recipe.settings, Recipe.configure("ngram").settings
    assert set(own["features"].split("+")) <= set(default["features"].split("+"))
    assert own["fold_diacritics"] == default["fold_diacritics"]


@pytest.mark.parametrize(("lang", "label", "text"), STEREOTYPES)
def test_it_answers_invented_text(general, lang, label, text):
    row = general.predict([Author("a", lang, (text,))]).iloc[0]
    assert row["gender"] == label
    assert 0.55 < row[f"p_{label}"] < 0.99


@pytest.mark.parametrize("lang", ["en", "es"])
def test_unknown_words_lean_neither_way(general, lang):
    assert general.predict([Author("a", lang, ("qzxqzx",))])["p_female"][0] == pytest.approx(0.5)


@pytest.mark.parametrize("lang", ["en", "es"])
def test_a_long_text_is_trusted_more_than_a_sentence(general, lang):
    sentence, page, feed = general.languages[lang].stack.calibration.slope(np.array([50, 2000, 10_000]))
    assert 0 < sentence < page < feed


@pytest.mark.parametrize(("lang", "label", "text"), STEREOTYPES[::2])
def test_one_sentence_repeated_is_unlike_the_training_corpus(general, lang, label, text):
    words = general.training[lang].words
    shift = words.shift(words.uses(count_tokens([Author("", lang, (text,))] * 50)))
    assert shift.is_significant
    assert shift.distance > words.farthest_topic


def test_the_card_names_each_source_and_the_terms():
    card = (FOLDER / "models" / "README.md").read_text(encoding="utf-8")
    assert "non-commercial research" in card
    assert all(source.citation in card for language in LANGUAGES for source in language.sources)


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.code)
def test_each_term_has_enough_users_in_the_corpora(general, real_data, language):
    model = general.languages[language.code]
    blocks = model.text_heads[0]["ngram"].blocks_
    users = [np.zeros(len(block["terms"]), int) for block in blocks]
    for source in language.sources:
        features = model.extract(list(pipelines.read_corpus(real_data / source.path)), general.pretrained())["ngram"]
        for counts, block, ngrams in zip(users, blocks, features.blocks, strict=True):
            counts += np.bincount(ngrams.select(block["terms"]).indices, minlength=len(counts))
    assert min(counts.min() for counts in users) >= FEWEST_AUTHORS


@pytest.mark.parametrize(("lang", "accuracy", "auc"), [("en", 0.79, 0.875), ("es", 0.69, 0.78)])
def test_it_keeps_its_documented_figures_on_tweets(real_data, lang, accuracy, auc):
    scores = pipelines.evaluate(FOLDER, pipelines.read_corpus(real_data / "pan18", lang=lang))["languages"][lang]
    assert scores["accuracy"]["text"] >= accuracy
    assert scores["auc"] >= auc
    assert scores["calibration"]["error"] <= 0.06
