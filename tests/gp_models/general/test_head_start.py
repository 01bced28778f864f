import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import gp_models
import pipelines
from gp_models import Author
from gp_models.explanation import top_terms
from gp_models.general.seen import Sketch

FILLER = "and then we went to the shop because it was there that they had some of what you would want"


def invented(count, seed, lang="en"):
    """Each uses a few of a thousand words that `general` knows to lean, so a small corpus teaches few of them."""
    terms = top_terms(gp_models.load("general").languages["en"], 500)
    leaning = {label: [] for label in ("female", "male")}
    for term in terms:
        if term["view"] == "token:1":
            leaning[term["label"]].append(term["term"])
    rng, authors = random.Random(seed), []
    for number in range(count):
        label = ("female", "male")[number % 2]
        posts = (" ".join([*rng.choices(FILLER.split(), k=12), rng.choice(leaning[label])]) for _ in range(6))
        authors.append(Author(f"a{seed}-{number}", lang, tuple(posts), label=label))
    return authors


@pytest.fixture(scope="module")
def known():
    return invented(60, 0)


@pytest.fixture(scope="module")
def run(known, tmp_path_factory):
    return pipelines.train(known, tmp_path_factory.mktemp("run"), folds=3)


def accuracy(model, authors):
    return np.mean(model.predict(authors)["gender"] == [author.label for author in authors])


def has_head_start(run):
    (entry,) = json.loads((run.path / "models/profiler.json").read_bytes())["languages"].values()
    ((lang, scores),) = run.metrics["languages"].items()
    card, heads = (run.path / "models" / lang / name for name in ("README.md", "head-1.safetensors"))
    signs = "head_start" in entry["views"], scores["head_start"], "non-commercial" in card.read_text()
    assert ("was left out" in card.read_text()) == (run.metrics["settings"]["head_start"] and not signs[0])
    assert len({*signs, b'"head_start"' in heads.read_bytes()}) == 1
    return signs[0]


def test_few_labels_lean_on_it(known, run, tmp_path):
    alone, new = pipelines.train(known, tmp_path, folds=3, settings={"head_start": "false"}), invented(300, 1)
    assert (has_head_start(run), has_head_start(alone)) == (True, False)
    assert accuracy(gp_models.load(run), new) > 0.95 > 0.8 > accuracy(gp_models.load(alone), new)
    assert run.metrics["languages"]["en"]["text_views"]["head_start"]["accuracy"] > 0.9


def test_the_saved_model_does_not_depend_on_the_packages_general(known, run, monkeypatch):
    expected = gp_models.load(run).predict(known)
    monkeypatch.setattr("gp_models.general.built_in._loaded", None)
    pd.testing.assert_frame_equal(gp_models.load(run).predict(known), expected)


def test_shards_on_disk_give_the_same_scores(known, run, tmp_path, monkeypatch):
    monkeypatch.setattr("gp_models.training.extraction.SHARD_CHARACTERS", 10_000)
    in_shards = pipelines.train(known, tmp_path, folds=3)
    alone = [each.metrics["languages"]["en"]["text_views"]["head_start"] for each in (run, in_shards)]
    assert alone[0] == alone[1]


def test_an_untagged_table_gets_it_by_its_identified_language(tmp_path):
    assert has_head_start(pipelines.train(invented(60, 0, "und"), tmp_path, folds=3))


def test_it_speaks_only_of_women_and_men_among_further_labels(known, tmp_path):
    shops = [
        Author(f"o{n}", "en", (f"sale offer {n} buy now discount shop",) * 3, label="organisation") for n in range(30)
    ]
    run = pipelines.train(known + shops, tmp_path, folds=3)
    assert has_head_start(run)
    assert accuracy(gp_models.load(run), invented(100, 1) + shops) > 0.9


@pytest.mark.parametrize(
    "relabel",
    [
        lambda number, label: {"female": "male", "male": "female"}[label],
        lambda number, label: ("female", "male")[number // 2 % 2],
        lambda number, label: {"female": "young", "male": "old"}[label],
    ],
    ids=["reversed", "unrelated", "another task"],
)
def test_it_is_left_out_where_it_adds_nothing(known, relabel, tmp_path):
    authors = [replace(author, label=relabel(number, author.label)) for number, author in enumerate(known)]
    assert not has_head_start(pipelines.train(authors, tmp_path, folds=3))


@pytest.mark.parametrize("model", ["nbm", "briediene2017"])
def test_a_papers_model_gets_none(known, model, tmp_path):
    assert not has_head_start(pipelines.train(known, tmp_path, model=model, folds=3))


def test_a_corpus_that_general_was_trained_on_gets_none(known, tmp_path, monkeypatch):
    monkeypatch.setattr("gp_models.general.seen._shipped_sketch", lambda: Sketch.of(known[:3]))
    run = pipelines.train(known, tmp_path, folds=3)
    assert not has_head_start(run)
    assert "head_start" not in run.metrics["languages"]["en"]["text_views"]


def test_an_author_whom_general_was_trained_on_gets_no_score_from_it(known, run, monkeypatch):
    def effects():
        return [pipelines.explain(run, known, author=author.id)["views"]["head_start"] for author in known[:2]]

    before = effects()
    monkeypatch.setattr("gp_models.general.seen._shipped_sketch", lambda: Sketch.of(known[:1]))
    assert before[0] > 0
    assert effects() == [0, pytest.approx(before[1])]


def test_the_estimator_has_the_same_setting(known):
    new = invented(200, 1)
    scores = [
        gp_models.create("ngram", head_start=wanted)
        .fit([author.posts for author in known], [author.label for author in known])
        .score([author.posts for author in new], [author.label for author in new])
        for wanted in (True, False)
    ]
    assert scores[0] > 0.95 > 0.8 > scores[1]


@pytest.mark.parametrize("corpus", ["corpora/blogs.jsonl", "tables/casino.jsonl"])
@pytest.mark.parametrize(
    "prepared",
    [
        lambda posts: posts[::2],
        lambda posts: [" ".join(CountVectorizer(stop_words="english").build_analyzer()(post)) for post in posts],
        lambda posts: [post[:60] for post in posts],
    ],
    ids=["some posts", "no stop words", "cut short"],
)
def test_generals_own_corpora_get_none_however_they_were_prepared(real_data, corpus, prepared, tmp_path):
    authors = list(pipelines.read_corpus(real_data / corpus))[:200]
    authors = [replace(author, id=str(row), posts=prepared(author.posts)) for row, author in enumerate(authors)]
    assert (
        "head_start"
        not in pipelines.train(authors, tmp_path, folds=2).metrics["languages"][authors[0].lang]["text_views"]
    )
