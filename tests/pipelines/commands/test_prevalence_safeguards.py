"""The ways in which an estimate without labels can be confidently wrong."""

import random
import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import gp_models
import pipelines
from gp_models import Author
from gp_models.estimates.pieces import PieceLength
from gp_models.saving.model_folder import profiler_files
from pipelines.demo.corpus import generate_authors

_SPELLING = random.Random(0)
VOCABULARY = ["".join(_SPELLING.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(1500)]


def feeds(women, men, posts, name, lang="en"):
    """Authors with a large vocabulary and pet words, whom a model can learn by heart as it does real ones."""
    rng, authors = np.random.default_rng(list(name.encode())), []
    for row, label in enumerate(["female"] * women + ["male"] * men):
        rates = np.where(np.arange(len(VOCABULARY)) % 2 == (label == "female"), 1.5, 1) / np.arange(10, 1510)
        rates *= rng.gamma(2, size=len(rates))
        words = rng.choice(VOCABULARY, (posts, 10), p=rates / rates.sum())
        authors.append(Author(f"{name}{VOCABULARY[row]}", lang, [" ".join(post) for post in words], label=label))
    return authors


TRAINING = feeds(150, 150, 8, "known")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return pipelines.train(TRAINING, tmp_path_factory.mktemp("run"), folds=5)


def overall(run, authors, **options):
    return pipelines.prevalence(run, authors, **options)["overall"]


def holds(group, truth, widest=1):
    women = group["shares"]["female"]
    return women["low"] - 1e-9 <= truth <= women["high"] + 1e-9 and women["high"] - women["low"] <= widest


@pytest.mark.parametrize("rename", [str, "x{}".format])
def test_training_authors_count_with_their_training_labels(run, rename):
    authors = [replace(author, id=rename(author.id), label=None) for author in TRAINING[90:290]]
    result = pipelines.prevalence(run, authors)
    assert list(result["overall"]["shares"]["female"].values()) == pytest.approx([0.3] * 3)
    assert (result["overall"]["in_training"], result["overall"]["method"]) == (200, "training labels")
    assert "The training data held 200 of these authors" in result["methods"]


def test_training_authors_among_others_and_with_new_posts(run):
    later = [replace(new, id=known.id) for new, known in zip(feeds(20, 80, 8, "later"), TRAINING[130:230], strict=True)]
    group = overall(run, later + feeds(40, 160, 8, "new"))
    assert (group["in_training"], holds(group, 0.2, widest=0.3)) == (100, True)


def test_a_serial_number_from_another_study_is_no_training_author(tmp_path):
    def numbered(authors):
        return [replace(author, id=f"p{row:03}") for row, author in enumerate(authors)]

    run = pipelines.train(numbered(TRAINING), tmp_path, folds=3, model="nbm")
    assert overall(run, numbered(feeds(20, 180, 8, "other")))["in_training"] == 0
    assert overall(run, numbered(TRAINING))["in_training"] == 300


@pytest.mark.parametrize("damage", ["models alone", "sorted predictions"])
def test_without_the_runs_record_training_authors_are_withheld_and_others_are_not(run, tmp_path, damage):
    copy = shutil.copytree(run.path, tmp_path / "run")
    if damage == "models alone":
        copy /= "models"
    else:
        pd.read_csv(copy / "predictions.csv").sort_values("p_male").to_csv(copy / "predictions.csv", index=False)
    group = overall(copy, TRAINING[90:290])
    assert (group["status"], "unlike those of any mix" in group["reason"]) == ("withheld", True)
    assert holds(overall(copy, feeds(60, 140, 8, "new")), 0.3, widest=0.45)


@pytest.mark.parametrize("posts", [15, 40])
def test_longer_feeds_than_in_training(run, posts):
    authors = feeds(40, 160, posts, "long")
    in_one_cell = [replace(author, posts=[" ".join(author.posts)]) for author in authors]
    assert holds(overall(run, authors), 0.2, widest=0.3)
    group = overall(run, in_one_cell)
    assert group["status"] == "withheld" or holds(group, 0.2)


@pytest.mark.parametrize("posts", [[f"post number {'x' * n}" for n in range(19)], ["word " * 900], ["字" * 5000]])
def test_pieces_cover_the_feed_and_none_is_much_longer_than_in_training(posts):
    pieces = PieceLength(8, 400, ["LATIN", "CJK"]).cut(Author("a", posts=posts))
    assert all(len(piece.posts) <= 8 and sum(map(str.isalpha, "".join(piece.posts))) <= 600 for piece in pieces)
    parts = [post for piece in pieces for post in piece.posts]
    assert set(parts) == set(posts) if len(posts) > 1 else "".join(parts) == posts[0]


def test_a_skewed_training_set_holds_or_is_withheld(tmp_path):
    run = pipelines.train(feeds(10, 390, 8, "skewed"), tmp_path, folds=5)
    for posts in (8, 16):
        group = overall(run, feeds(100, 100, posts, "new"))
        assert group["status"] == "withheld" or holds(group, 0.5)


def test_one_odd_topic_in_training_does_not_let_another_genre_pass(run, tmp_path):
    profiler = gp_models.load(run)
    training = profiler.training["en"]
    profiler.training["en"] = replace(training, words=replace(training.words, limit=100.0))
    for name, content in profiler_files(profiler):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert "unlike any part of the training corpus" in overall(tmp_path, generate_authors("en", 100, 0))["reason"]


def test_the_estimate_does_not_jump_when_the_test_of_likeness_fires(run):
    authors, groups = feeds(20, 180, 8, "new"), []
    for users in range(0, 100, 8):
        extra = f" {VOCABULARY[40]} {VOCABULARY[41]}"
        shifted = [replace(author, posts=[author.posts[0] + extra, *author.posts[1:]]) for author in authors[-users:]]
        groups.append(overall(run, authors[:-users] + shifted if users else authors))
    ((before, after),) = [pair for pair in pairwise(groups) if pair[0]["status"] != pair[1]["status"]]
    assert (before["status"], after["status"]) == ("ok", "widened")
    assert after["shares"]["female"]["estimate"] == pytest.approx(before["shares"]["female"]["estimate"], abs=0.03)


def test_the_errors_of_two_languages_are_independent(tmp_path):
    def in_both(authors):
        return [replace(author, lang=lang) for lang in ("en", "es") for author in authors]

    run, authors = pipelines.train(in_both(TRAINING), tmp_path, folds=3, model="nbm"), feeds(100, 100, 8, "new")
    one, both = (overall(run, group)["shares"]["female"] for group in (authors, in_both(authors)))
    assert (both["high"] - both["low"]) / (one["high"] - one["low"]) == pytest.approx(0.5**0.5, abs=0.08)


def test_neither_copies_of_accounts_nor_the_order_of_rows_narrows_an_interval(run):
    authors = feeds(30, 30, 8, "new")
    copies = [replace(author, id=f"{author.id}{copy}") for copy in range(5) for author in authors]
    alone, backwards, copied = (overall(run, group)["shares"]["female"] for group in (authors, authors[::-1], copies))
    assert backwards == pytest.approx(alone)
    assert copied["low"] <= alone["low"] + 0.005 and copied["high"] >= alone["high"] - 0.005
