"""Small invented files in the layouts of real collectors, and what each must give."""

import os

import pytest

import pipelines
from gp_models import InputError
from pipelines import read_corpus
from tests.helpers import ROOT, run_cli

EXPORTS = ROOT / "tests/exports"
PLUM, BREAD = "The plum tree flowered early this year", "Bread is in the oven, back in ten"
FERRY, COBBLER = "Missed the ferry by one minute", "Anyone know a good cobbler?"
WHOLE = (
    "I spent the whole weekend sorting the seed drawer by sowing month and found three packets of the same beans, "
    "which says a lot about how I shop in February"
)
# Each author's posts, and the starts of all that is reported.
POSTS = {
    "retweets-v2.json": (
        {"11": [PLUM], "12": [], "13": [COBBLER]},
        "Reposts left out (see --keep-reposts): 2",
        "Authors without",
    ),
    "retweets-rtweet.csv": ({"x11": [PLUM], "x12": [FERRY]}, "Reposts left out (see --keep-reposts): 1"),
    "brandwatch.csv": ({"heron": [PLUM], "otter": [], "wren": [FERRY]}, "Reposts", "Values read", "Authors without"),
    "telegram-forward.json": ({"user1": [PLUM], "user2": [FERRY]}, "Reposts"),
    "minet-bluesky-quote.csv": (
        {"did:plc:aaa": [PLUM], "did:plc:bbb": ["So true"]},
        "Posts left out because they are there twice: 1",
    ),
    "reddit-deleted.jsonl": (
        {"quiet_heron": [PLUM], "tall_otter": [COBBLER]},
        "Rows left out because they have no author: 3",
        "Placeholders",
    ),
    "mastodon.json": ({"71": ["Tea & toast with @otter\n\nIt's raining"], "72": [FERRY]},),
    "ytdt-comments.csv": ({"UCaaa": ["Nice one\nIt's great"], "UCbbb": [FERRY]},),
    "ytdt-comments.tab": ({"UCaaa": ["Nice one\nIt's great"], "UCbbb": [FERRY]},),
    "tweet-entities.csv": ({"p1": ["Salt & vinegar > everything <3"]},),
    "twitter-v1-truncated.jsonl": ({"11": [WHOLE]},),
    "twitter-v2-note.jsonl": ({"11": [WHOLE, PLUM]},),
    "twarc-csv-escaped.csv": ({"11": ["First line\n\nsecond line"], "12": ["Can’t stop 😀"]},),
    "r-windows-emoji.csv": ({"p1": ["Cake day 🎂🎂"]},),
    "facebook-mojibake.json": ({"p1": ["Labas, ačiū 😀"]}, "Posts repaired"),
    "r-write-csv-na.csv": ({"p1": [PLUM], "p2": [BREAD], "p3": [FERRY], "p4": ["NA"]}, "Values read as no label"),
    "r-na-author.csv": ({"p1": [PLUM], "NA": [BREAD, FERRY]}, "Authors whose id is R's sign for a missing value"),
    "twarc2-pages.jsonl": ({"11": [PLUM, FERRY], "12": [BREAD]},),
    "twitter-v1-user.jsonl": ({"11": [PLUM, FERRY]},),
    "twitter-stream-notices.jsonl": ({"11": [PLUM], "12": [FERRY]}, ""),
    "praw-blank-author.csv": (
        {"quiet_heron": [PLUM], "tall_otter": [FERRY]},
        "Rows left out because they have no author: 1 (line 3)",
    ),
    "telegram-service.json": ({"user1": [PLUM], "user2": [FERRY]}, "Notices left out: 1"),
    "messenger.json": ({"Heron": [PLUM], "Otter": [FERRY]},),
    "telegram-rich-text.json": ({"user1": ["Gate code is unchanged this week"], "user2": [FERRY]},),
    "bluesky-postview.json": ({"did:plc:aaa": [PLUM, FERRY]},),
    "zeeschuimer.ndjson": ({"71": [PLUM, BREAD], "72": [FERRY]},),
    "reddit-submissions.jsonl": ({"quiet_heron": [f"{COBBLER}\n{PLUM}"], "tall_otter": [FERRY]},),
    "crowdtangle-facebook.csv": ({"1001": [BREAD], "1002": [FERRY]},),
    "crowdtangle-instagram.csv": ({"heronbakes": [BREAD], "otterwalks": [FERRY]},),
    "r-write-table.tsv": ({"p1": [PLUM], "p2": [FERRY]},),
    "header-like-row.csv": (
        {str(row): [f"{word} words"] for row, word in enumerate(["first", "second", "third", "fourth"], 1)},
        "Tables without an author",
    ),
    "unquoted-newline.csv": (
        {"p1": ["first line"], "second line": ["2020-01-01"], "p2": ["Tea first"]},
        "Rows with too few cells, as when a post has a line break but no quotes around it: 2 (line 2",
    ),
    "stream-cut-off.jsonl": ({"p1": [PLUM], "p2": [FERRY]}, "Last lines left out because they are cut off: 1 (line 3"),
    "total-row.csv": ({"p1": [PLUM], "p2": [FERRY], "Total": []}, "Authors without any post: 1 (Total)"),
}


@pytest.mark.parametrize("name", POSTS)
def test_the_posts_and_all_that_is_reported(name):
    corpus, (posts, *problems) = read_corpus(EXPORTS / name), POSTS[name]
    assert {author.id: list(author.posts) for author in corpus} == posts
    assert len(corpus.problems) == len(problems), corpus.problems
    assert all(map(str.startswith, corpus.problems, problems)), corpus.problems


@pytest.mark.parametrize(
    ("name", "options", "labels"),
    [
        ("brandwatch.csv", {}, {"heron": "female", "otter": None, "wren": "male"}),
        ("r-write-csv-na.csv", {}, {"p1": "female", "p2": "male", "p3": None, "p4": None}),
        ("r-na-conflict.csv", {}, {"p1": "female", "p2": "male"}),
        (
            "labels-not-stated.csv",
            {},
            {"p1": "female", "p2": "male", "p7": "non-binary"} | dict.fromkeys(["p3", "p4", "p5", "p6"]),
        ),
        ("labels-float-corpus.csv", {"labels": EXPORTS / "labels-float.csv"}, {"101": "female", "102": "male"}),
        ("qualtrics.csv", {"text_column": "Q2", "label_column": "Q1"}, {"R_aaa": "female", "R_bbb": "male"}),
        ("qualtrics.csv", {"text_column": "Describe your week."}, {"R_aaa": None, "R_bbb": None}),
        ("surveymonkey.csv", {"text_column": "Describe your week."}, {"1001": "female", "1002": "male"}),
        ("convokit-utterances.jsonl", {"labels": EXPORTS / "convokit-speakers.json"}, {"s1": "female", "s2": "male"}),
    ],
)
def test_the_labels(name, options, labels):
    assert {author.id: author.label for author in read_corpus(EXPORTS / name, **options)} == labels


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("letters-m-v.csv", {}, "--label-map"),
        ("crowdflower-conflict.csv", {}, "otter is labelled brand on line 4 .* but male before. Give each"),
        ("float-ids.csv", {}, "line 2 .* rounded as a number"),
        ("float-ids.jsonl", {}, "line 1 .* rounded as a number"),
        ("qualtrics.csv", {}, r"Q1 \(What is your gender\?\), Q2 \(Describe your week.\).* --text-column"),
        ("r-write-table.txt", {}, "separated by spaces"),
        ("stray-bytes.csv", {"encoding": "cp1252"}, "Line 2 .* not cp1252 .* such as cp1257 .* latin-1"),
    ],
)
def test_the_message(name, options, message):
    with pytest.raises(InputError, match=message):
        list(read_corpus(EXPORTS / name, **options).labelled())


def test_a_dump_with_a_long_window_and_statas_value_labels():
    assert [len(author.posts) for author in read_corpus(EXPORTS / "reddit-dump.zst")] == [1, 1]
    assert [(len(author.posts), author.label) for author in read_corpus(EXPORTS / "survey.dta")] == [
        (1, "female"),
        (1, "male"),
    ]


def test_the_codes_of_x_for_no_language_are_none():
    assert [author.lang for author in read_corpus(EXPORTS / "twitter-lang-codes.csv")] == ["en", "en", "und"]


def test_names_come_from_a_pages_includes_unless_they_are_not_wanted():
    assert [author.name for author in read_corpus(EXPORTS / "twarc2-pages.jsonl")] == ["heron", "otter"]
    assert [author.name for author in read_corpus(EXPORTS / "twarc2-pages.jsonl", no_profile=True)] == ["", ""]


def test_reposts_can_be_kept():
    for name in "retweets-v2.json", "retweets-rtweet.csv", "brandwatch.csv", "telegram-forward.json":
        corpus = read_corpus(EXPORTS / name, keep_reposts=True)
        assert any(BREAD in post for author in corpus for post in author.posts)
        assert not any("Reposts" in problem for problem in corpus.problems)


def test_an_id_that_looks_like_an_escape_survives_a_sample_in_a_workbook(tmp_path):
    pipelines.sample(EXPORTS / "escape-like-id.csv", 1, tmp_path / "sample.xlsx")
    assert [author.id for author in read_corpus(tmp_path / "sample.xlsx")] == ["heron_x2000_"]


def test_check_shows_what_was_understood():
    result = pipelines.check(EXPORTS / "retweets-v2.json")
    assert (result["layout"], result["authors"], result["posts"]) == ("x-v2", 3, 2)
    assert result["columns"] == {"author": ["author_id"], "text": ["text"], "post_id": ["id"]}
    assert result["counted"] == {"Reposts left out (see --keep-reposts)": 2}
    shown = run_cli("check", EXPORTS / "mastodon.json", env=os.environ | {"COLUMNS": "200"}).stdout
    assert all(part in shown for part in ("Layout: mastodon", "account.id", "heron", "Tea & toast with @otter"))
