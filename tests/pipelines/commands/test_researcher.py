"""From a table to answers with the default model: train, check, predict and evaluate. No Ray."""

import json
import random
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gp_models
import pipelines
from gp_models import Author, InputError
from gp_models.recipe import Recipe
from pipelines.demo.corpus import generate_authors, stock_photos
from pipelines.stages.search import search_part
from pipelines.stages.training_sets import training_sets_by_language
from tests.helpers import imported_by, out_of_fold, run_cli, write_csv

TRAINING, NEW = generate_authors("en", 300, 0, lean=1.6), generate_authors("en", 400, 1, lean=1.6)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    secret = replace(TRAINING[0], posts=(*TRAINING[0].posts, "ξqzx ξqzx"))
    return pipelines.train([secret, *TRAINING[1:]], tmp_path_factory.mktemp("run"), folds=5)


def test_the_default_is_ngram_whose_saved_model_is_as_good_as_its_folds_said(run):
    assert run.metrics["model"] == "ngram"
    accuracy = pipelines.evaluate(run, NEW)["languages"]["en"]["accuracy"]["text"]
    assert 0.9 < accuracy == pytest.approx(run.metrics["languages"]["en"]["accuracy"]["text"], abs=0.05)


def test_shuffled_labels_give_chance_and_no_confidence():
    """Over many corpora, since a stack with free weights gains ten points on small ones."""
    recipe, accuracies, confidences = Recipe.configure("ngram"), [], []
    for seed in range(12):
        labels = random.Random(seed).sample([each.label for each in NEW[:80]], 80)
        authors = [replace(each, label=label) for each, label in zip(NEW, labels, strict=False)]
        (dataset,) = training_sets_by_language(authors, 10, seed)
        probabilities = out_of_fold(dataset, recipe, range(10)).probabilities
        accuracies.append(np.mean(probabilities.argmax(axis=1) == dataset.split.targets))
        confidences.append(probabilities.max(axis=1).mean())
    assert np.mean(accuracies) < 0.55
    assert np.mean(confidences) < 0.58


@pytest.mark.parametrize(
    "settings", [{"max_terms": 8, "features": "char:1-3"}, {"max_terms": 30}, {"min_authors": 60}, {"min_authors": 110}]
)
def test_a_member_that_has_no_useful_term_in_some_fits_makes_no_answer_certain(settings):
    """Nested fits train on a third of these authors, so they lack terms that the folds have."""
    (dataset,) = training_sets_by_language(NEW[:220], 3, 0)
    fit = out_of_fold(dataset, Recipe.configure("ngram", settings | {"head_start": False}))
    is_right = fit.probabilities.argmax(axis=1) == dataset.split.targets
    assert is_right.mean() > max(0.8, fit.probabilities.max(axis=1).mean() - 0.08)
    assert fit.probabilities.min() > 1e-12


def test_one_post_is_answered_with_no_more_confidence_than_it_earns(run):
    table = gp_models.load(run).predict(replace(each, posts=each.posts[:1]) for each in NEW)
    accuracy = np.mean(table["gender"] == [each.label for each in NEW])
    assert 0.85 > table[["p_female", "p_male"]].max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_the_estimator_is_calibrated_too():
    model = gp_models.create("ngram").fit([each.posts for each in TRAINING], [each.label for each in TRAINING])
    texts, labels = [each.posts[0] for each in NEW], [each.label for each in NEW]
    assert model.predict_proba(texts).max(axis=1).mean() == pytest.approx(model.score(texts, labels), abs=0.06)


@pytest.mark.parametrize(
    ("posts", "reason"),
    [
        (["https://example.org/a @someone", "12:30 ..."], "no words (only links"),
        (["сегодня дождь, ok"], "script that the model was not trained on (Cyrillic)"),
        (["صباح هادئ 🙂"], "(Arabic)"),
        ([" "], "no text"),
    ],
)
def test_no_usable_evidence_is_undetermined_with_the_reason(run, posts, reason):
    row = gp_models.load(run).predict([Author("a", "en", posts)]).iloc[0]
    assert (row["gender"], row["gender_text"], row["p_female"]) == ("", "", 0.5)
    assert reason in row["note"]


def test_min_confidence_empties_unsure_answers_and_a_prior_moves_the_odds(run, tmp_path):
    short = [replace(each, posts=each.posts[:1]) for each in NEW[:60]]
    plain = gp_models.load(run).predict(short)
    options = "--min-confidence", 0.8, "--prior", "F=0.2"
    done = run_cli("predict", run.path, write_csv(tmp_path / "a.csv", short), "-o", tmp_path / "out.parquet", *options)
    moved = pd.read_parquet(tmp_path / "out.parquet")
    np.testing.assert_allclose(moved["p_male"] / moved["p_female"], 4 * plain["p_male"] / plain["p_female"])
    unsure = moved[["p_female", "p_male"]].max(axis=1) < 0.8
    assert 0 < unsure.sum() < 60
    assert ((moved["gender"] == "") == unsure).all()
    assert set(moved["note"][unsure]) == {"confidence below 0.8"}
    assert "prevalence" in done.stderr


@pytest.mark.parametrize(
    "options", [{"prior": {"bot": 0.5}}, {"prior": {"female": 0.6, "male": 0.6}}, {"min_confidence": 70}]
)
def test_a_wrong_prior_or_confidence_is_refused(run, options):
    with pytest.raises(InputError, match=r"`prior=`|`min_confidence=`"):
        gp_models.load(run).predict(NEW[:1], **options)


def test_predicting_with_ngram_loads_no_slow_library(run, tmp_path):
    assert not imported_by("predict", run.path, write_csv(tmp_path / "a.csv", NEW[:2]), "-o", tmp_path / "o.csv") & {
        "ray",
        "sklearn",
        "torch",
    }


def test_a_saved_model_holds_no_id_and_no_term_of_one_author_and_its_card_says_what_it_is(run):
    content = b"".join(file.read_bytes() for file in (run.path / "models").rglob("*") if file.is_file())
    assert b"river" in content
    assert "ξq".encode() not in content
    assert b"en-0001" not in content
    card = " ".join((run.path / "models/en/README.md").read_text().split())
    for statement in ("not anyone's identity", "through a fixed rule", "only one author used"):
        assert statement in card


def with_duplicates(authors):
    """Every author twice, the second time with a post less and one of its own."""
    return [
        *authors,
        *(replace(each, id=f"{each.id}b", posts=(*each.posts[1:], f"hello {each.id}")) for each in authors),
    ]


def test_duplicate_accounts_share_a_fold_and_a_side_of_the_search_so_they_give_no_accuracy(tmp_path):
    authors = with_duplicates(generate_authors("en", 150, 0, lean=1))
    run = pipelines.train(authors, tmp_path, folds=5)
    table = pd.read_csv(run.path / "predictions.csv")
    assert (table.groupby(table["author"].str[:7])["fold"].nunique() == 1).all()
    assert run.metrics["languages"]["en"]["accuracy"]["text"] < 0.62
    assert "kept in one fold: 150" in run.metrics["problems"][0]
    searched = [each.id[:7] for each in search_part(training_sets_by_language(authors, 5, 0)[0], 0).authors]
    assert len(searched) == 2 * len(set(searched))


def test_check_counts_and_finds_leaks_but_a_stock_picture_links_nobody(tmp_path):
    (portrait, _), (stock, *_) = stock_photos()
    authors = [*with_duplicates(TRAINING[:1]), *TRAINING[1:8], Author("links", "en", "https://example.org")]
    photos = {f"{each.id}/stock.jpg": stock for each in TRAINING[3:8]}
    photos |= {
        "en-0001/a.jpg": portrait,
        "en-0002/b.JPG": portrait,
        "links/cut.jpg": portrait[:2000],
        "links/e.png": b"",
    }
    for name, content in photos.items():
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name).write_bytes(content)
    arguments = "check", write_csv(tmp_path / "posts.csv", authors), "--photos", tmp_path / "photos"
    result = json.loads(run_cli(*arguments, "--json").stdout)
    assert [result[name] for name in ("authors", "posts", "photos", "labels")] == [10, 73, 9, {"female": 5, "male": 4}]
    assert result["leaks"] == [["en-0000", "en-0000b"], ["en-0001", "en-0002"]]
    shown = run_cli(*arguments).stdout
    for problem in (
        "(truncated or damaged): 1",
        "(empty file): 1",
        "different labels: 1",
        "only links",
        "Pass --folds 4",
    ):
        assert problem in shown
    assert pipelines.check(TRAINING)["problems"] == []


def test_evaluate_reports_training_authors_by_their_posts_or_ids(run, tmp_path):
    strangers = [replace(each, id=f"new{row}") for row, each in enumerate(NEW[:20])]
    result = pipelines.evaluate(run, [replace(TRAINING[5], id="renamed"), NEW[7], *strangers], tmp_path / "out")
    assert result["in_training"] == ["renamed", "en-0007"]
    assert result["languages"]["en"]["not_in_training"]["authors"] == 20
    assert "2 of these authors were in the training data" in (tmp_path / "out/report.html").read_text()
    alone = shutil.copytree(run.path / "models", tmp_path / "models")
    assert "cannot be recognised" in pipelines.evaluate(alone, strangers)["problems"][0]
    with pytest.raises(InputError, match="part of a saved run"):
        pipelines.evaluate(run, strangers, run.path)
