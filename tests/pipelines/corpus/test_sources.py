"""The ways in which a corpus may be given, and what holds across batches."""

import bz2
import csv
import html
import json
import lzma
import random

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import gp_models
import pipelines
from gp_models import InputError
from gp_models.system.files import zstd
from pipelines import read_corpus
from pipelines.demo.corpus import generate_authors

ROWS = {"author": ["a", "b", "a"], "gender": ["f", "m", None], "text": ["one", "two", "three"]}
FRAME = pd.DataFrame(ROWS)
EXPECTED = [("a", "female", ("one", "three")), ("b", "male", ("two",))]


def summary(corpus):
    return [(author.id, author.label, author.posts) for author in corpus]


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.mark.parametrize(("ending", "compress"), [("bz2", bz2.compress), ("xz", lzma.compress), ("zst", zstd.compress)])
def test_a_compressed_table_is_read_and_a_cut_one_refused(tmp_path, ending, compress):
    content = compress(FRAME.to_csv(index=False).encode())
    written(tmp_path, {f"a.csv.{ending}": content, f"cut.csv.{ending}": content[:-9]})
    assert summary(read_corpus(tmp_path / f"a.csv.{ending}")) == EXPECTED
    with pytest.raises(InputError, match="Could not read"):
        read_corpus(tmp_path / f"cut.csv.{ending}")


@pytest.mark.parametrize(("ending", "write"), [("sav", pyreadstat.write_sav), ("dta", pyreadstat.write_dta)])
def test_spss_and_stata_give_their_value_labels(tmp_path, ending, write):
    frame = FRAME.assign(gender=[2, 1, np.nan])
    write(frame, file := str(tmp_path / f"a.{ending}"), variable_value_labels={"gender": {1: "Male", 2: "Female"}})
    assert summary(read_corpus(file)) == EXPECTED


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.set_index("author"),
        FRAME.astype({"gender": "category", "text": object}).assign(mixed=[1, "x", None]),
        pl.DataFrame(ROWS),
        pl.DataFrame(ROWS).cast({"gender": pl.Categorical}),
    ],
    ids=["pandas", "index", "objects", "polars", "categories"],
)
def test_a_dataframe_is_a_corpus(frame):
    assert summary(read_corpus(frame)) == EXPECTED
    assert pipelines.check(frame)["posts"] == 3


def test_a_dataframe_serves_every_command_and_as_labels(tmp_path):
    rows = [
        (author.id, author.label, post) for author in generate_authors("en", 40, 0, lean=4) for post in author.posts
    ]
    posts = pd.DataFrame(rows, columns=["author", "gender", "text"])
    labels, unlabelled = pl.from_pandas(posts[["author", "gender"]].drop_duplicates()), posts.drop(columns="gender")
    run = pipelines.train(read_corpus(unlabelled, labels=labels), tmp_path / "run", model="nbm", folds=2)
    assert pipelines.predict(run, unlabelled, tmp_path / "out.csv")["labels"] == {"female": 20, "male": 20}
    assert pipelines.prevalence(run, unlabelled, labels=labels)["overall"]["labelled"] == 40
    with pytest.raises(InputError, match="read_corpus"):
        gp_models.load(run).predict(unlabelled)


def test_a_folder_or_a_pattern_of_tables_is_one_corpus_and_names_what_it_leaves_out(tmp_path):
    files = {"1.csv": FRAME[:2].to_csv(index=False), "later/2.jsonl": '{"user": "a", "tweet": "three"}'}
    written(tmp_path, files | {"README.txt": "Read me", "users.csv": "user,followers\na,3", "logo.png": "x"})
    corpus = read_corpus(tmp_path)
    assert summary(corpus) == EXPECTED
    assert [problem.rpartition(": ")[2] for problem in corpus.problems] == [
        f"1 ({tmp_path}/users.csv)",
        "2 (author in 1.csv, user in 2.jsonl)",
        "2 (README.txt, logo.png)",
    ]
    assert summary(read_corpus(tmp_path / "**/[12].*")) == EXPECTED
    with pytest.raises(InputError, match="There is no file or folder"):
        read_corpus(tmp_path / "*.xlsx")
    with pytest.raises(InputError, match="the corpus itself"):
        pipelines.sample(tmp_path / "*.csv", 1, tmp_path / "1.csv", overwrite=True)


def test_rows_of_several_tables_without_authors_stay_apart(tmp_path):
    written(tmp_path, {"a.csv": "text\none", "b.csv": "text\ntwo"})
    assert [author.id for author in read_corpus(tmp_path)] == ["a.csv:1", "b.csv:1"]


def test_a_folder_of_text_files_has_an_author_per_file(tmp_path):
    written(
        tmp_path / "flat",
        {"a.txt": "one\r\n\r\nthree", "b.txt": "two".encode("utf-16"), "labels.csv": "author,gender\na,f\nb,m"},
    )
    assert summary(read_corpus(tmp_path / "flat", labels=tmp_path / "flat/labels.csv")) == EXPECTED
    written(tmp_path / "sorted", {"female/1.txt": "one", "male/1.txt": "two"})
    corpus = read_corpus(tmp_path / "sorted", label_column="folder")
    assert summary(corpus) == [("female/1", "female", ("one",)), ("male/1", "male", ("two",))]


def test_each_text_column_gives_a_post():
    frame = pd.DataFrame({"author": ["a", "b"], "Q1": ["one", None], "Q2": ["three", "two"]})
    assert [author.posts for author in read_corpus(frame, text_column=["Q1", "Q2"])] == [("one", "three"), ("two",)]


def test_a_plain_table_prefers_ids_and_whole_texts_and_takes_no_numbers_for_text():
    frame = pd.DataFrame(
        {"screen_name": "x", "user_id": [1, 2], "text": ["cu…", "short"], "full_text": ["cut", None], "Bio": "hi"}
    )
    assert [(a.id, a.posts, a.name, a.bio) for a in read_corpus(frame)] == [
        ("1", ("cut",), "x", "hi"),
        ("2", ("short",), "x", "hi"),
    ]
    assert summary(read_corpus(pd.DataFrame({"author": "a", "comments": ["1,400"], "caption": "hi"}))) == [
        ("a", None, ("hi",))
    ]


def test_only_a_post_with_the_same_id_and_text_is_there_twice():
    frame = pd.DataFrame({"author": [*"aaaab"], "post_id": [1, 1, 2, 1, 1], "text": ["x", "x", "x", "y", "x"]})
    corpus = read_corpus(frame)
    assert [author.posts for author in corpus] == [author.posts for author in corpus] == [("x", "x", "y"), ("x",)]
    assert corpus.problems == ["Posts left out because they are there twice: 1 (a)"]


def test_a_quotation_is_cut_but_an_emoticon_and_a_heart_are_not():
    posts = ["> you said\nNo.", "&gt; you said\nNo.", "<blockquote>you said</blockquote><p>No.</p>", ">:( a <3 b > c"]
    assert next(iter(read_corpus(pd.DataFrame({"author": "a", "text": posts})))).posts == (
        "No.",
        "No.",
        "No.",
        posts[3],
    )


def test_all_conflicts_of_labels_are_named_at_once():
    with pytest.raises(
        InputError, match=r"Author a is labelled male on line 3 .* Author b is labelled female on line 4"
    ):
        read_corpus(pd.DataFrame({"author": [*"abab"], "gender": [*"fmmf"], "text": "x"}))


def test_a_users_own_layout(tmp_path):
    layout = "rows: log.entries\nauthor: who.nr\ntext: [long, short]\nrepost: {kind: ^copy$}\nmarkup: html"
    entries = [{"who": {"nr": 7}, "short": "<b>hi</b>"}, {"who": {"nr": 7}, "long": "theirs", "kind": "Copy"}]
    written(
        tmp_path,
        {
            "mine.yaml": layout,
            "bad.yaml": "autor: x\nrepost: {a: (}",
            "a.json": json.dumps({"log": {"entries": entries}}),
        },
    )
    corpus = read_corpus(tmp_path / "a.json", layout=tmp_path / "mine.yaml")
    assert (summary(corpus), corpus.reading.layouts) == ([("7", None, ("hi",))], ["mine.yaml"])
    with pytest.raises(InputError, match=r"not a layout .*repost.a: .*autor"):
        read_corpus(tmp_path / "a.json", layout=tmp_path / "bad.yaml")


def test_retweets_or_mastodons_html_around_a_feed_change_nothing(tmp_path):
    authors, rng = generate_authors("en", 6, 0), random.Random(0)
    plain = [{"author": author.id, "text": f"{post} & <3\nbye"} for author in authors for post in author.posts]
    retweets = [{**row, "text": f"RT @someone: {rng.choice(plain)['text']}"} for row in plain]
    statuses = [
        {
            "id": row,
            "account": {"id": post["author"], "acct": "x"},
            "content": f"<p>{html.escape(post['text'])}</p>".replace("\n", "<br />"),
        }
        for row, post in enumerate(plain)
    ]
    (tmp_path / "statuses.json").write_text(json.dumps(statuses))
    expected = summary(read_corpus(pd.DataFrame(plain)))
    assert (
        summary(read_corpus(pd.DataFrame(plain + retweets)))
        == summary(read_corpus(tmp_path / "statuses.json"))
        == expected
    )


@pytest.fixture
def tiny_batches(monkeypatch):
    monkeypatch.setattr("pipelines.corpus.text_files._BLOCK_BYTES", 301)
    for name, value in {"_RUN_BYTES": 2000, "_CHUNK_ROWS": 7, "_RANGE_BYTES": 500, "_KEPT_IN_MEMORY": 100}.items():
        monkeypatch.setattr(f"pipelines.corpus.rows.post_store.{name}", value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("seed", range(5))
def test_no_boundary_of_a_block_or_a_run_changes_a_post(tmp_path, tiny_batches, seed, encoding):
    rng, words = random.Random(seed), ["ačiū", "😀", '"', ",", "\n", "x" * 90, "\nb,c\n"]
    rows = [
        (f"a{rng.randrange(30)}", f"{row} {''.join(rng.choices(words, k=rng.randrange(9)))}.") for row in range(300)
    ]
    with open(tmp_path / "a.csv", "w", newline="", encoding=encoding) as file:
        csv.writer(file).writerows([("author", "text"), *rows[:150]])
        # A quote that no parser takes for one, and after which counting them misleads.
        file.write('a0,6 foot 2" tall\r\n')
        csv.writer(file).writerows(rows[150:])
    rows.insert(150, ("a0", '6 foot 2" tall'))
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"author": a, "text": t}) for a, t in rows), encoding)
    expected = [(author, None, tuple(t for a, t in rows if a == author)) for author in dict(rows)]
    assert summary(read_corpus(tmp_path / "a.csv")) == summary(read_corpus(tmp_path / "a.jsonl")) == expected


@pytest.mark.parametrize(
    ("odd_line", "author", "post"),
    [
        ('{"author": 123456789012345678901234, "text": "long id"}', "123456789012345678901234", "long id"),
        ('{"author": 1.50, "text": "as written"}', "1.50", "as written"),
        ('{"author": "b", "text": "2020-01-01"}', "b", "2020-01-01"),
        ('{"author": 7, "text": "half \\udc00"}', "7", "half ?"),
        ('{"author": 7, "text": ["listed"]}', "7", "listed"),
        ('\n{"text": "more keys", "author": 7, "user": {"id": 1}}', "7", "more keys"),
    ],
)
def test_an_odd_record_far_into_flat_json_is_read_as_at_its_start(tmp_path, tiny_batches, odd_line, author, post):
    usual = ['{"author": 1, "text": "usual"}'] * 30
    (tmp_path / "a.jsonl").write_text("\n".join([*usual, odd_line, *usual, ""]))
    assert summary(read_corpus(tmp_path / "a.jsonl")) == [("1", None, ("usual",) * 60), (author, None, (post,))]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (b'b,"open\nc,"x"\n', "broken quoting"),
        (b"b,\xff\n", "not utf-8"),
        (b"1.2E+18,x\n", "rounded"),
        (b"b,c,d\n", "3 cells"),
    ],
)
def test_a_fault_far_into_a_file_has_its_line(tmp_path, tiny_batches, fault, message):
    written(tmp_path, {"a.csv": b"author,text\n" + b'a,"two\nlines"\n' * 100 + fault + b"a,more\n" * 100})
    with pytest.raises(InputError, match=rf"[Ll]ine 202 .*{message}"):
        read_corpus(tmp_path / "a.csv")


def test_a_key_that_first_comes_in_a_late_row_counts(tmp_path, tiny_batches):
    rows = [{"text": f"post {row}", "id": row} for row in range(40)] + [{"text": "late", "author": "b", "gender": "f"}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    corpus = read_corpus(tmp_path / "a.jsonl")
    assert summary(corpus) == [("b", "female", ("late",))]
    assert corpus.problems[0].startswith("Rows left out because they have no author: 40")
