"""Recognising training authors."""

import string
from dataclasses import replace

import numpy as np
import pytest

import pipelines
from gp_models import Author
from gp_models.general.seen import Sketch, was_trained_on
from scripts.build_general import read_sources

QUOTATION = "It is a truth universally acknowledged that a single man in possession of a good fortune must be in want"


def invented(seed, posts=6, words=40):
    rng = np.random.default_rng(seed)
    letters = rng.choice(list(string.ascii_lowercase), (posts, words, 5))
    return Author(str(seed), posts=[" ".join(map("".join, post)) for post in letters])


@pytest.fixture(scope="module")
def authors():
    return [replace(author, posts=(*author.posts, QUOTATION)) for author in map(invented, range(30))]


@pytest.fixture(scope="module")
def sketch(authors):
    return Sketch.parse(Sketch.of(authors).dump())


@pytest.mark.parametrize(
    "reshape",
    [
        pytest.param(lambda posts: posts, id="the same"),
        pytest.param(lambda posts: posts[2:3], id="one post"),
        pytest.param(lambda posts: posts[::-1], id="another order"),
        pytest.param(lambda posts: invented(99).posts + posts, id="more posts"),
        pytest.param(lambda posts: ["\r\n".join(posts).upper().replace(" ", " ,  ")], id="one cell, respelt"),
    ],
)
def test_authors_are_found_in_any_shape(sketch, authors, reshape):
    assert sketch.matches([Author("other id", posts=reshape(author.posts)) for author in authors]).all()


def test_an_author_is_found_without_their_stop_words_and_endings():
    words = invented(0, posts=1).posts[0].split()
    author = Author("a", posts=("ing because of the ".join(words),))
    assert Sketch.of([author, invented(1)], ["because"]).matches([Author("b", posts=(" ".join(words),))]).all()


def test_strangers_are_not_found(sketch):
    assert not sketch.matches([invented(seed) for seed in range(100, 200)]).any()


def test_a_passage_that_several_authors_quote_identifies_nobody(sketch):
    assert not sketch.matches([Author("a", posts=(QUOTATION,))]).any()


def test_an_author_of_only_short_messages_is_found():
    chatter = invented(0, posts=40, words=3)
    assert Sketch.of([chatter, invented(1), Author("silent")]).matches([chatter]).all()


def test_authors_without_usable_text_are_not_found():
    posts = [(), ("",), ("hi",), ("你好" * 100,), ("\ud800",)]
    assert was_trained_on([Author("a", posts=each) for each in posts]).tolist() == [False] * len(posts)
    assert was_trained_on([]).shape == (0,)


def test_the_training_authors_are_found(real_data):
    assert all(was_trained_on(authors).mean() > 0.99 for authors in read_sources(real_data).values())


@pytest.mark.parametrize("lang", ["en", "es"])
def test_pan_authors_are_not_found(real_data, lang):
    assert was_trained_on(list(pipelines.read_corpus(real_data / "pan18", lang=lang))).mean() < 0.002
