"""The views of names and bios, from `train` to the saved model and its reports."""

import re
from dataclasses import replace

import numpy as np
import pytest

import gp_models
import pipelines
from gp_models import Author
from gp_models.pretrained.outputs import Pretrained
from gp_models.pretrained.photos import Face, PhotoResult
from gp_models.profiles.term_views import BIO_WORDS, NameExtractor
from gp_models.recipe import Recipe
from gp_models.training.out_of_fold import cross_validate
from gp_models.training.stored_authors import StoredAuthors
from gp_models.training.training_set import TrainingSet
from pipelines.cli.summaries import show_explanation
from pipelines.demo.corpus import generate_authors
from tests.pipelines.report.test_wording import ABOUT_PHOTOS, read

NAMES = {
    "female": ["Sarah", "Emma", "Laura", "Maria"],
    "male": ["John", "David", "Peter", "Paul"],
    "organisation": ["DailyNews", "CityRadio"],
}
BIOS = {"female": "knits daily", "male": "fishes daily", "organisation": "latest headlines"}


def with_profiles(count=150, seed=0):
    """Their posts say nothing. A third have a name, a third a bio and a third both."""
    rng, authors = np.random.default_rng(seed), []
    for row, author in enumerate(generate_authors("en", count, seed, lean=1)):
        label = list(NAMES)[row % 3]
        name, bio = f"{rng.choice(NAMES[label])}_{row}", BIOS[label]
        authors.append(replace(author, label=label, name=name * (row % 9 < 6), bio=bio * (row % 9 > 2)))
    return authors


AUTHORS = with_profiles()
MEN = PhotoResult.of([Face([0, 0, 1, 1], 1, 0.01)] * 3, np.zeros(512))


def scores_of(authors, folder, **options):
    return pipelines.train(authors, folder, folds=3, **options).metrics["languages"]["en"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return pipelines.train(AUTHORS, tmp_path_factory.mktemp("run"), folds=3)


def test_each_view_is_scored_on_top_of_those_before_it(run):
    scores = run.metrics["languages"]["en"]
    added = {view: figures["accuracy"] for view, figures in scores["added_views"].items()}
    assert list(added) == ["text", "name", "first_name", "bio"]
    assert added["text"] == scores["accuracy"]["text"] < 0.5
    assert 0.7 < added["first_name"] < 0.9
    assert added["bio"] == scores["accuracy"]["combined"] > 0.95


def test_a_saved_model_answers_from_whatever_an_author_has(run):
    authors = [
        Author("a", name="Emma"),
        Author("b", bio="Latest headlines!"),
        Author("c", name="Jonathan"),
        Author("d"),
    ]
    table = gp_models.load(run).predict([*authors, replace(AUTHORS[4], name="", bio="")])
    assert table["gender"].tolist() == ["female", "organisation", "male", "", table["gender_text"][4]]
    notes = ["no text: answered from the name", "no text: answered from the bio", "no text and no name or bio"]
    assert table["note"][[0, 1, 3]].tolist() == notes


def test_odd_names_and_bios_are_read(run):
    odd = ["\ud83d", " ", "\0", "🌸", "x" * 100_000]
    table = gp_models.load(run).predict([Author(str(row), name=text, bio=text) for row, text in enumerate(odd)])
    assert table["p_female"].between(0, 1).all()


def test_the_reports_show_each_view_and_never_speak_of_photos(run, tmp_path):
    pipelines.evaluate(run, with_profiles(60, 1), tmp_path)
    report, card = read(run.path / "report.html"), read(run.path / "models/en/README.md")
    assert all("and the look-up of the first name" in page for page in (report, card))
    assert "The view bio holds single words" in card
    evaluation = read(tmp_path / "report.html")
    assert "With name and bio" in evaluation
    for page in report, card, evaluation:
        assert not re.findall(ABOUT_PHOTOS, page, re.IGNORECASE)


def test_explain_shows_each_view_and_its_terms(run, capsys):
    result = pipelines.explain(run)
    assert {"knits"} <= {t["term"] for t in result["languages"]["en"] if (t["view"], t["label"]) == ("bio", "female")}
    show_explanation(result)
    assert "and the words of the bio" in capsys.readouterr().out


@pytest.mark.parametrize("posts", [AUTHORS[3].posts, ()])
def test_an_authors_effects_add_up_to_their_answer(run, posts):
    author = replace(AUTHORS[3], posts=posts)
    result = pipelines.explain(run, [author], author=author.id)
    p = result["answer"]["p_female"]
    assert sum(result["views"].values()) == pytest.approx(np.log(p / (1 - p)), abs=1e-4)
    assert min(result["views"][view] for view in ("name", "first_name", "bio")) > 0
    assert {term["term"] for term in result["terms"] if term["view"] == "bio"} <= {"knits", "daily"}
    assert "knits" in [term["term"] for term in result["terms"]]


def test_later_photos_still_vote_unless_the_name_is_clear(run):
    authors = [Author("a", photos=["p"]), Author("b", photos=["p"], name="zzz"), replace(AUTHORS[3], photos=["p"])]
    table = gp_models.load(run).predict(authors, {"p": MEN})
    assert table["gender_photos"].tolist() == ["male"] * 3
    assert table["gender"].tolist() == ["male", "male", "female"]
    assert table["note"][0] == "no text: answered from the photos"


def test_a_few_photos_keep_their_vote_in_cross_validation():
    authors = [*AUTHORS, *(Author(f"photo{n}", "en", photos=["p"], label="male") for n in range(5))]
    pretrained, recipe = Pretrained({"p": MEN}), Recipe.configure("ngram")
    labels, rows = np.array([author.label for author in authors]), np.arange(len(authors))
    data = TrainingSet.in_folds("en", StoredAuthors(authors), labels, rows, 3, 0)
    fit = cross_validate(data, recipe, [data.view_data(recipe.views[0], pretrained)], range(3), pretrained, 0)
    answers = fit.answers(recipe)
    assert list(fit.other_data) == ["name", "first_name", "bio"]
    assert set(answers.combined[-5:]) == set(answers.photos[-5:]) == {"male"}
    assert np.mean(answers.combined == labels) > 0.95


def test_nothing_of_one_author_is_saved_even_if_they_have_many_accounts(tmp_path):
    accounts = [replace(AUTHORS[0], id=f"copy{n}", name=f"Qzxwvk{'y' * n}", bio=f"jjuniqq {n}") for n in range(6)]
    loner = replace(AUTHORS[1], name="Wqjkzh Wqjkzh Wqjkzh", bio="vvalonqq " * 5)
    run = pipelines.train([*accounts, loner, *AUTHORS[2:]], tmp_path, folds=3)
    heads = gp_models.load(run).languages["en"].other_heads
    terms = " ".join(term for view in ("name", "bio") for term in heads[view].vocabulary_.terms.to_pylist())
    assert "knits" in terms
    assert "sarah" in terms
    assert not re.findall("qz|xw|wq|jk|jjuniqq|vvalonqq", terms)


def test_bios_without_a_shared_word_give_no_score():
    features = BIO_WORDS.extractor().extract([Author("a", bio="one"), Author("b", bio="two")], None)
    assert not BIO_WORDS.head().fit(features, ["x", "y"]).scores(features).any()


def test_names_that_only_identify_their_authors_find_nothing_in_shuffled_labels(tmp_path):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 6)) for _ in range(200)]
    authors = [
        replace(author, name=rng.choice(words), bio=" ".join(rng.choice(words, 9)))
        for author in generate_authors("en", 200, 0, lean=1)
    ]
    added = scores_of(authors, tmp_path)["added_views"]
    assert added["bio"]["accuracy"] < 0.6


def test_the_look_up_needs_the_labels_female_and_male(tmp_path):
    authors = [replace(author, label={"male": "staff"}.get(author.label, author.label)) for author in AUTHORS]
    assert list(scores_of(authors, tmp_path)["added_views"]) == ["text", "name", "bio"]


@pytest.mark.parametrize("options", [{"model": "briediene2017"}, {"model": "svm"}, {"settings": {"fusion": "rule"}}])
def test_the_papers_models_read_no_names(tmp_path, options):
    bare = [replace(author, name="", bio="") for author in AUTHORS]
    for folder, authors in ("named", AUTHORS), ("bare", bare):
        scores_of(authors, tmp_path / folder, **options)
    assert (tmp_path / "named/predictions.csv").read_text() == (tmp_path / "bare/predictions.csv").read_text()


def test_a_corpus_without_names_extracts_none(tmp_path, monkeypatch):
    monkeypatch.setattr(NameExtractor, "extract", None)
    assert scores_of(generate_authors("en", 60, 0), tmp_path)["added_views"] == {}
