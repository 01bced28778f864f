"""Exports that went through pandas or a spreadsheet, were cut down, or lie in a folder with other files."""

import json
import random

import pandas as pd
import pytest

from gp_models import InputError
from pipelines import read_corpus
from tests.pipelines.corpus.test_layouts import FERRY, PLUM, QUALTRICS, THREAD, V2_TWEETS, v1, view, write
from tests.pipelines.corpus.test_sources import summary, written


@pytest.mark.parametrize(
    ("frame", "column"),
    [
        (pd.DataFrame([v1(1, PLUM)]), "user"),
        (pd.DataFrame(V2_TWEETS), "note_tweet"),
        (pd.DataFrame([view("at://1", "heron", PLUM)]), "record"),
        (pd.json_normalize([THREAD]), "replies.comments"),
    ],
)
def test_printed_objects_are_refused_and_the_fix_works(tmp_path, frame, column):
    frame.to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match=f"Line 2 .* whole object in the column '{column}'.* to_json"):
        read_corpus(tmp_path / "a.csv")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    assert next(iter(read_corpus(tmp_path / "a.jsonl"))).posts[0] == PLUM


def test_a_printed_list_is_its_posts(tmp_path):
    cells = [str([PLUM, "It's late"]), json.dumps(["😀"]), '["so" she said "no"]']
    corpus = read_corpus(write(tmp_path / "a.csv", ["author,text", *zip("abc", cells, strict=True)]))
    assert [author.posts for author in corpus] == [(PLUM, "It's late"), ("😀",), (cells[2],)]


def test_a_convokit_folder_has_only_its_speakers(tmp_path):
    write(tmp_path / "utterances.jsonl", [{"id": "1", "text": PLUM, "speaker": "a", "meta": {}, "reply-to": None}])
    write(tmp_path / "index.json", {"utterances-index": {}, "version": 1})
    write(tmp_path / "speakers.json", {"a": {"meta": {"gender": "f"}}})
    corpus = read_corpus(tmp_path, labels=tmp_path / "speakers.json")
    assert summary(corpus) == [("a", "female", (PLUM,))]
    assert corpus.problems == ["Files left out because they are no tables of this corpus: 1 (index.json)"]


def test_an_id_is_the_same_as_a_float_and_none_is_nobody(tmp_path):
    written(tmp_path, {"a.csv": "user_id,text\n12,one", "b.csv": "User ID,text\n12.0,two\nNone,three\nnan,four"})
    corpus = read_corpus(tmp_path)
    assert summary(corpus) == [("12", None, ("one", "two"))]
    assert corpus.problems == ["Rows left out because they have no author: 2 (line 3, line 4)"]


def test_tables_that_would_split_a_person_are_refused(tmp_path):
    written(tmp_path, {"a.csv": "user_id,username,text\n1,heron,one", "b.csv": "username,text\nheron,two"})
    with pytest.raises(InputError, match=r"by user_id, but .* by username.* --author-column"):
        read_corpus(tmp_path)
    assert summary(read_corpus(tmp_path, author_column="username")) == [("heron", None, ("one", "two"))]


@pytest.mark.parametrize("digits", [16, 19])
def test_ids_rounded_to_zeros_are_refused_but_not_zeros_by_chance(digits):
    rng = random.Random(0)
    ids = [str(rng.randrange(2 * 10 ** (digits - 1), 9 * 10 ** (digits - 1)) >> 12 << 12) for _ in range(3000)]
    assert len(read_corpus(pd.DataFrame({"author": ids, "text": PLUM}))) == 3000
    with pytest.raises(InputError, match="only zeros after the 15th digit"):
        read_corpus(pd.DataFrame({"author": [each[:15].ljust(digits, "0") for each in ids[:8]], "text": PLUM}))


@pytest.mark.parametrize("columns", [["ResponseId", "Q1"], ["Q1"]])
def test_qualtrics_cut_to_a_few_columns_has_no_header_rows_as_respondents(tmp_path, columns):
    whole = write(tmp_path / "whole.csv", [*QUALTRICS[:4], "2024-01-02 12:00:00,0,R_d,EN,-99"])
    pd.read_csv(whole)[columns].to_csv(tmp_path / "cut.csv", index=False)
    corpus = read_corpus(tmp_path / "cut.csv", text_column="Describe your week.")
    assert [author.posts for author in corpus] == [(PLUM,), ()]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_surveymonkey_has_a_column_for_each_choice(tmp_path, ending):
    rows = [
        "Respondent ID,Collector ID,text,Gender,,",
        ",,Open-Ended Response,Female,Male,Other (please specify)",
        f"1,5,{PLUM},Female,,",
        f"2,5,{FERRY},,Male,",
        f"3,5,{FERRY},,,Agender",
    ]
    labels = [author.label for author in read_corpus(write(tmp_path / f"a.{ending}", rows))]
    assert labels == ["female", "male", "agender"]


def test_tweets_without_their_authors_are_refused_for_that(tmp_path):
    tweets = [{"id": "1", "text": PLUM, "edit_history_tweet_ids": ["1"]}]
    for source in write(tmp_path / "a.jsonl", [{"data": tweets, "meta": {}}]), pd.DataFrame(tweets):
        with pytest.raises(InputError, match="expansions=author_id"):
            read_corpus(source)
    assert summary(read_corpus(pd.DataFrame(tweets).assign(username="heron"))) == [("heron", None, (PLUM,))]


def test_a_language_in_words_beside_a_code_is_reported():
    corpus = read_corpus(pd.DataFrame({"author": [*"ab"], "lang": ["en", "English"], "text": PLUM}))
    assert corpus.problems == ["Languages named in words, which do not join their codes such as en: 1 (english)"]
