"""The built-in model through each command, and how any model notices that it does not apply."""

import json
import math
import shlex
from dataclasses import replace

import pandas as pd
import pytest

import gp_models
import pipelines
from gp_models import Author, InputError
from gp_models.estimates.corpus_likeness import NOTE
from gp_models.general.seen import Sketch
from pipelines.demo.corpus import generate_authors
from tests.helpers import imported_by, run_cli, write_csv

WOMAN = ("My husband and I baked cookies for the kids. So cute! I love my new dress and my hair.",)
MAN = ("My wife got me tickets for the game. Beer with the guys, then fixing the Linux server.",)
SPANISH = ("Estoy muy cansada pero contenta. Fui con mis amigas y mi novio, y estoy emocionada.",)
ITALIAN = ("Stamattina sono andata al mercato con mia sorella, e poi abbiamo preso un caffè vicino alla stazione.",)
LITHUANIAN = ("Šiandien ryte lijo, todėl į darbą važiavau traukiniu ir visą kelią skaičiau naują knygą.",)


@pytest.fixture(scope="module")
def general():
    return gp_models.load("general")


@pytest.mark.parametrize(
    ("posts", "name", "bio", "expected"),
    [
        (WOMAN, "", "", ("en", "female", "female", "")),
        (SPANISH, "", "", ("es", "female", "female", "")),
        (ITALIAN, "", "", ("it", "", "", "the model lacks (it")),
        (ITALIAN, "Giulia Esempio", "", ("it", "female", "", "knows en, es): answered from the name")),
        (LITHUANIAN, "V. Pavyzdys", "", ("lt", "male", "", "answered from the name")),
        ((), "Sarah Example", "", ("und", "female", "", "answered from the name")),
        (WOMAN, "Robert Example", "", ("en", "male", "female", "the name overruled the text")),
        (MAN, "Robert Example", "gardener, she/her", ("en", "female", "male", "stated pronouns")),
        (ITALIAN, "Giulia Esempio", "he/him", ("it", "male", "", "stated pronouns")),
        (WOMAN, "Sarah Example", "they/them", ("en", "", "", "other pronouns")),
        (ITALIAN, "Giulia (she/they)", "", ("it", "", "", "other pronouns")),
    ],
)
def test_text_names_and_pronouns(general, posts, name, bio, expected):
    row = general.predict([Author("a", posts=posts, name=name, bio=bio)]).iloc[0]
    assert tuple(row[["lang", "gender", "gender_text"]]) == expected[:3]
    assert expected[3] in row["note"]
    assert row["p_female"] + row["p_male"] == pytest.approx(1)
    assert (row["p_female"] > 0.5, row["p_male"] > 0.5) == (row["gender"] == "female", row["gender"] == "male")


def test_no_prior_outranks_stated_pronouns(general):
    authors = [Author(bio, "en", MAN, bio=bio) for bio in ("she/her", "they/them")]
    assert general.predict(authors, prior={"female": 0.001})["gender"].tolist() == ["female", ""]


@pytest.mark.parametrize(("bio", "part"), [("", "first_name"), ("he/him", "pronouns")])
def test_explain_shows_what_the_profile_added(bio, part):
    result = pipelines.explain("general", [Author("a", posts=WOMAN, name="Robert Example", bio=bio)], author="a")
    odds = result["answer"]["p_male"] / result["answer"]["p_female"]
    assert (result["model"], result["for"]) == ("general", "male")
    assert result["views"][part] > 0 > result["views"]["token:1"]
    assert math.exp(sum(result["views"].values())) == pytest.approx(odds, rel=1e-3)


def test_it_needs_neither_torch_nor_ray(tmp_path):
    table = write_csv(tmp_path / "posts.csv", [Author("a", posts=WOMAN)])
    assert not {"torch", "ray", "huggingface_hub"} & imported_by(
        "predict", "general", table, "-o", tmp_path / "out.csv"
    )
    assert pd.read_csv(tmp_path / "out.csv")["gender"].tolist() == ["female"]


def test_a_folder_of_that_name_wins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "general").mkdir()
    with pytest.raises(InputError, match="no saved model"):
        gp_models.load("general")
    pipelines.train(generate_authors("lt", 20, 0), "general", folds=2)
    assert list(gp_models.load("general").languages) == ["lt"]


def test_prevalence_withholds_without_labels_and_its_next_command_leads_to_an_estimate(tmp_path):
    # Every fourth author is a woman, and one in five of those writes like the men.
    authors = [Author(f"a{n}", posts=(MAN if n % 4 or n % 20 == 0 else WOMAN) + (f"post {n}",)) for n in range(400)]
    table = write_csv(tmp_path / "my posts.csv", authors)
    overall = pipelines.prevalence("general", table)["overall"]
    assert (overall["status"], overall["shares"]) == ("withheld", None)
    assert run_cli(*shlex.split(overall["reason"].split("`")[1])[1:], cwd=tmp_path).returncode == 0
    sample = pd.read_excel(tmp_path / "sample.xlsx")
    sample["gender"] = ["male" if int(author[1:]) % 4 else "female" for author in sample["author"]]
    result = pipelines.prevalence("general", table, labels=sample)
    share = result["overall"]["shares"]["female"]
    assert 0.2 < share["low"] <= 0.25 <= share["high"] < 0.3
    assert "Blog Authorship Corpus" in result["methods"]
    assert "cross-validated accuracy" not in result["methods"]


def test_evaluate_names_the_authors_whom_it_was_trained_on(monkeypatch, tmp_path):
    authors = generate_authors("en", 20, 0)
    monkeypatch.setattr("gp_models.general.seen._shipped_sketch", lambda: Sketch.of(authors[:2]))
    assert pipelines.evaluate("general", authors, tmp_path)["in_training"] == ["en-0000", "en-0001"]


@pytest.fixture(scope="module", params=["en", "und", "english"])
def english(request, tmp_path_factory):
    authors = [replace(author, lang=request.param) for author in generate_authors("en", 200, 0)]
    return pipelines.train(authors, tmp_path_factory.mktemp("run"), folds=2)


def test_a_model_answers_only_untagged_authors_of_its_own_language_however_it_was_tagged(english):
    own = [replace(author, lang="und") for author in generate_authors("en", 300, 1)]
    table = gp_models.load(english).predict([*own, Author("it", posts=ITALIAN), Author("es", posts=SPANISH)])
    assert table["author"][table["gender"] == ""].tolist() == ["it", "es"]
    assert table["note"].iloc[-1].startswith("a language that the model lacks (es")


def test_groups_keep_an_author_whose_tag_the_model_replaced(english):
    authors = [replace(author, lang="english", columns={"topic": "rail"}) for author in generate_authors("en", 10, 1)]
    (scores,) = pipelines.evaluate(english, authors, by="topic")["languages"].values()
    assert "rail" in json.dumps(scores)


def test_a_trained_model_does_not_overrule_they_them(english):
    authors = [replace(author, lang="und", bio="they/them") for author in generate_authors("en", 4, 1)]
    assert set(gp_models.load(english).predict(authors)[["gender", "gender_text"]].to_numpy().ravel()) == {""}


def test_no_command_counts_they_them_as_female_or_male(tmp_path):
    authors = generate_authors("en", 100, 0)
    authors[:10] = [replace(author, bio="they/them") for author in authors[:10]]
    run = pipelines.train(authors, tmp_path / "run", folds=2)
    assert pd.read_csv(run.path / "predictions.csv")["gender"].isna().tolist() == [True] * 10 + [False] * 90
    new = [
        replace(author, id=f"n{author.id}", bio="he/they" * (row < 7))
        for row, author in enumerate(generate_authors("en", 60, 1))
    ]
    assert pipelines.prevalence(run, new)["overall"]["undetermined"] == 7
    pipelines.predict(run, new[:1], tmp_path / "pan", format="pan")
    assert "male" not in (tmp_path / "pan/en/nen-0000.xml").read_text()


def test_by_lang_gives_the_identified_languages():
    authors = [Author(f"a{n}", posts=SPANISH if n % 3 else WOMAN, label="female") for n in range(9)]
    groups = pipelines.prevalence("general", authors, by="lang")["groups"]
    assert {group["group"]: group["authors"] for group in groups} == {"en": 3, "es": 6}
    assert set(pipelines.evaluate("general", authors, by="lang")["languages"]) == {"en", "es"}


@pytest.mark.parametrize(
    ("column", "value", "is_read"),
    [
        ("description", lambda author, row: "Hosted by Jo (she/her)", False),
        ("name", lambda author, row: ("Sarah Example", "Emma Example")[author % 2], False),
        ("name", lambda author, row: f"Sarah Example {author}{row}", False),
        ("name", lambda author, row: f"Sarah Example {author}", True),
        ("bio", lambda author, row: "she/her", True),
    ],
)
def test_a_column_about_a_video_or_a_topic_is_no_profile(general, column, value, is_read):
    table = pd.DataFrame([{"author": a, "text": MAN[0], column: value(a, row)} for a in range(40) for row in range(2)])
    corpus = pipelines.read_corpus(table)
    assert set(general.predict(corpus)["gender"]) == {"female" if is_read else "male"}
    assert any("not to be about their authors" in problem for problem in corpus.problems) != is_read
    named = pipelines.read_corpus(table, **{"name_column" if column == "name" else "bio_column": column})
    assert set(general.predict(named)["gender"]) == {"female"}


def test_a_prior_in_python_is_a_dict(general):
    with pytest.raises(InputError, match="is a dict"):
        general.predict([Author("a", posts=MAN)], prior="female=0.3")


def test_predict_says_when_a_corpus_is_unlike_the_training_one(english, tmp_path):
    alike = [replace(author, lang="und") for author in generate_authors("en", 100, 1)]
    unlike = [replace(author, posts=author.posts[:1] + WOMAN) for author in alike] + [Author("silent")]
    assert pipelines.predict(english, alike, tmp_path / "alike.csv")["unlike_training"] == []
    assert pd.read_csv(tmp_path / "alike.csv")["note"].isna().all()
    done = run_cli("predict", english.path, write_csv(tmp_path / "posts.csv", unlike), "-o", tmp_path / "out.csv")
    assert "unlike the training" in done.stdout
    notes = pd.read_csv(tmp_path / "out.csv")["note"].tolist()
    assert notes == gp_models.load(english).predict(unlike)["note"].tolist()
    assert [NOTE in note for note in notes] == [True] * 100 + [False]


def test_an_english_model_answers_no_untagged_italian_or_dutch_author(real_data, tmp_path):
    corpus = [replace(author, lang="und") for author in pipelines.read_corpus(real_data / "pan15")]
    english = {author.id for author in pipelines.read_corpus(real_data / "pan15/en")}
    others = {author.id for lang in ("it", "nl") for author in pipelines.read_corpus(real_data / "pan15" / lang)}
    run = pipelines.train([author for author in corpus if author.id in english], tmp_path, folds=2)
    table = gp_models.load(run).predict(corpus)
    answered = set(table["author"][table["gender"] != ""])
    # A few of PAN's Italians tweet in English.
    assert len(answered & others) <= 2
    assert len(english - answered) <= 1
