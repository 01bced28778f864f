"""The build script, on two invented corpora."""

import numpy as np
import pytest

import gp_models
from gp_models import Author
from gp_models.general.seen import SKETCH_FILE, Sketch
from scripts.build_general import general_files
from scripts.general.settings import FEWEST_AUTHORS, Block, Language, Member, Source

MEMBERS = {"tfidf": Member(1, 1), "contrast": Member(1, 1, contrast_power=1), "centroid": Member(1, 1, topics=5)}
LANGUAGE = Language(
    "en",
    "English",
    tuple(Source(name, "", "Invented", "Nobody", "None") for name in ("essays", "chats")),
    (Block("token:1", 1000, MEMBERS),),
    first_person=r"\bi\b",
)
COMMON = ["i", "so.", *(first + second + "ble" for first in "bcdfgh" for second in "aeiou")]
CUES = {"female": "tea", "male": "coffee"}


def corpus(genre_word, women, men, seed):
    rng = np.random.default_rng(seed)
    return [
        Author(
            f"{genre_word}-{number}",
            "en",
            [" ".join(rng.choice([*COMMON, genre_word, CUES[label], CUES[label]], 25)) for _ in range(6)],
            label=label,
        )
        for number, label in enumerate(["female"] * women + ["male"] * men)
    ]


@pytest.fixture(scope="module")
def corpora():
    essays, chats = corpus("essay", 120, 30, seed=0), corpus("chat", 30, 120, seed=1)
    for word, users in ("justenough", FEWEST_AUTHORS), ("toorare", FEWEST_AUTHORS - 1):
        essays[:users] = [Author(one.id, "en", (*one.posts, word), label=one.label) for one in essays[:users]]
    # A second account of one of those users.
    return {"essays": [*essays, Author("twin", "en", essays[0].posts, label="female")], "chats": chats}


@pytest.fixture(scope="module")
def files(corpora):
    return dict(general_files([LANGUAGE], corpora))


@pytest.fixture(scope="module")
def model(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("general")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return gp_models.load(folder)


def test_it_is_deterministic(corpora, files):
    assert dict(general_files([LANGUAGE], corpora)) == files


def test_a_term_needs_enough_distinct_authors(model):
    terms = model.languages["en"].text_heads[0]["ngram"].blocks_[0]["terms"].terms.to_pylist()
    assert "justenough" in terms
    assert "toorare" not in terms


def test_it_travels_to_a_new_genre(model):
    authors = corpus("tweet", 30, 30, seed=2)
    assert np.mean(model.predict(authors)["gender"] == [author.label for author in authors]) > 0.95


def test_a_corpus_skew_does_not_make_its_genre_a_cue(model):
    posts = [" ".join([*COMMON, word] * 5) for word in ("essay", "chat")]
    essay, chat = model.predict([Author("a", "en", (post,)) for post in posts])["p_female"]
    assert abs(essay - chat) < 0.2


def test_it_recognises_its_authors_and_names_none(corpora, files):
    assert Sketch.parse(files[SKETCH_FILE.name]).matches([*corpora["essays"], *corpora["chats"]]).all()
    assert not any(b"essay-1" in content for content in files.values())
