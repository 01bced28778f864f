import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gp_models import InputError
from pipelines import read_corpus

CLEAN = 'author,gender,text\n007,female,"ačiū, labai\nkita eilutė"\n1234567890123456789,male,NA\n007,female,null\n'
EXPECTED = [("007", "female", ("ačiū, labai\nkita eilutė", "null")), ("1234567890123456789", "male", ("NA",))]
JSON_LINES = (
    '{"author": "007", "gender": "F", "text": ["ačiū, labai\\nkita eilutė", "null"]}\n\n'
    '{"text": "NA", "author": 1234567890123456789, "gender": "Man"}\n{"author": "007", "text": null}'
)


def read(folder, content, name="posts.csv", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_corpus(folder / name, **options)


def delimited(sign):
    return CLEAN.replace(",", sign).replace(f"ū{sign}", "ū,")


FRAME = pd.read_csv(io.StringIO(CLEAN), dtype=str, keep_default_na=False)
BY_AUTHOR = {author: {"sex": label, "tweets": posts} for author, label, posts in EXPECTED}


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


SHEET = [["Our export"], [], [*FRAME], *FRAME.to_numpy().tolist(), [None, None, None, None, "a note"]]
SAVED_AS = {
    "clean.csv": CLEAN,
    "semicolons.csv": "sep=;\n" + delimited(";"),
    "mark.csv": CLEAN.encode("utf-8-sig"),
    "excel.txt": delimited("\t").replace("\n", "\r\n").encode("utf-16"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "title.csv": "Tweets\n,,\n" + CLEAN + ",,\n\n",
    "synonyms.CSV": CLEAN.replace("author,gender,text", "User ID, Sex ,Tweet").replace("female", "Woman."),
    "joined.csv": CLEAN.replace("\n1234", "\nauthor,gender,text\n1234"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": JSON_LINES,
    "lines.json": JSON_LINES,
    "rows.json": FRAME.to_json(orient="records", indent=2).encode("utf-16"),
    "columns.json": FRAME.to_json(),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "wrapped.json.gz": gzip.compress(json.dumps({"count": 3, "data": FRAME.to_dict("records")}).encode()),
    "authors.json": json.dumps(BY_AUTHOR),
    "posts.parquet": FRAME.to_parquet(),
    "lists.parquet.gz": gzip.compress(pd.DataFrame(EXPECTED, columns=[*FRAME]).to_parquet()),
    "book.xlsx": workbook([["Read me"]], SHEET),
    "book.xlsx.gz": gzip.compress(workbook(SHEET)),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name):
    corpus = read(tmp_path, SAVED_AS[name], name)
    assert [(each.id, each.label, each.posts) for each in corpus] == EXPECTED
    assert corpus.problems == []


def test_a_code_page_is_never_guessed(tmp_path):
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path, CLEAN.encode("cp1257"))
    assert next(iter(read(tmp_path, CLEAN.encode("cp1257"), encoding="cp1257"))).posts == EXPECTED[0][2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "author,text\n", "has no rows"),
        ("a.jsonl", "", "has no rows"),
        ("a.csv", "author,words\na,b\n", "no text column. Its columns are: author, words"),
        ("a.csv", "author,tweet,message\na,b,c\n", "several likely text columns.*--text-column"),
        ("a.csv", "author,text\na,b\na,one, two\n", "Line 3 .* has 3 cells"),
        ("a.csv", 'author,text\na,"open\nb,more\n', "Line 2 .* broken quoting"),
        ("a.csv", "author,text\n,b\n", "Line 2 .* has no author"),
        ("a.csv", "author,text,gender\na,b,f\na,c,m\n", "labelled male on line 3 .* but female"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "Line 2 .* not valid JSON"),
        ("a.jsonl", "[1]", "not an object"),
        ("a.tsv", 'author\ttext\na\t"so it begins\nb\thello\nc\t6 foot 2"\n', "Line 2 .* runs on into"),
        ("a.jsonl", '{"posts": [{"text": "hi", "gender": "f"}]}', "has objects or binary data in 'posts'"),
        ("a.csv", "author,text\n1.23457E+18,b\n", "rounded as a number"),
        ("a.xlsx", workbook([["author", "text"], [1234567890123456789.0, "b"]]), "rounded as a number"),
        ("a.parquet", pd.DataFrame({"author": [1.2e18], "text": "b"}).to_parquet(), "rounded as a number"),
        ("a.xlsx", workbook(SHEET, SHEET), "several sheets with posts.*--sheet"),
        ("a.xlsx", workbook(), "is empty"),
        ("a.xlsx", "author,text", "not an .xlsx workbook"),
        ("a.parquet", FRAME.to_parquet()[:-9], "not a whole Parquet file"),
        ("a.json", '{"a": [{"id": 1, "text": "x"}], "b": [{"text": "y"}]}', "several lists of records: a, b"),
        ("a.json", '[{"text": "x"},', "not valid JSON"),
        ("a.doc", "text\na", "Cannot tell the format"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_wrong_table_is_explained(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_without_an_author_column_each_row_is_an_author_and_that_is_said(tmp_path):
    corpus = read(tmp_path, "text,gender\na,f\n,\nb,\n")
    assert [(each.id, each.label) for each in corpus] == [("1", "female"), ("3", None)]
    assert "each row is its own author" in corpus.problems[0]


def test_named_columns_win_and_the_rest_are_kept(tmp_path):
    options = {"author_column": "who", "text_column": "Said", "label_column": "kind"}
    (author,) = read(tmp_path, "who,said,text,kind,lang\na,b,c,Nonbinary,en-GB\n", **options)
    assert (author.posts, author.label, author.lang, author.columns) == (("b",), "nonbinary", "en", {"text": "c"})


def test_photos_are_matched_by_author_and_strays_reported(tmp_path):
    for name in ("007/a.JPG", "007/.DS_Store", "7/b.jpg", "loose.jpg"):
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name).touch()
    corpus = read(tmp_path, CLEAN, photos=tmp_path / "photos")
    assert [each.photos for each in corpus] == [(str(tmp_path / "photos/007/a.JPG"),), ()]
    assert [problem.split(": ")[1] for problem in corpus.problems] == ["1 (loose.jpg)", "1 (7)"]


def test_typed_cells_read_as_their_user_sees_them(tmp_path):
    rows = [
        ["author", "text", "day"],
        [7, "=) hello", pd.Timestamp("2020-05-01")],
        [7.0, 1.5],
        [8, "a_x000D_\nb_xD83D__xDE00_"],
    ]
    first, second = read(tmp_path, workbook(rows), "a.xlsx")
    assert (first.id, first.posts, first.columns) == ("7", ("=) hello", "1.5"), {"day": "2020-05-01"})
    assert second.posts == ("a\nb😀",)
    frame = pd.DataFrame({"user": [{"id": 2**62 + 1}] * 2, "text": ["a", None]})
    assert [(each.id, each.posts) for each in read(tmp_path, frame.to_parquet(), "a.parquet")] == [
        (str(2**62 + 1), ("a",))
    ]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"a": ["hi"], "status": ["yo"]}, {"a": ("hi",), "status": ("yo",)}),
        ({"author": "a", "text": "hi", "tags": [{"text": "tag"}]}, {"a": ("hi",)}),
        ({"a": [{"text": "hi"}], "b": ["yo"]}, {"a": ("hi",), "b": ("yo",)}),
        ({"a": [{"text": "hi"}, {"text": "ho"}], "b": [{"text": "yo"}]}, {"a": ("hi", "ho"), "b": ("yo",)}),
    ],
)
def test_no_shape_of_json_loses_an_author(tmp_path, document, expected):
    assert {each.id: each.posts for each in read(tmp_path, json.dumps(document), "a.json")} == expected


def test_columns_that_are_about_something_else_stop_nothing(tmp_path):
    frame = pd.DataFrame({"author": "a", "text": ["x", "y"], "label": ["pos", "neg"], "blob": b"\xff"})
    assert [(each.posts, each.label) for each in read(tmp_path, frame.to_parquet(), "a.parquet")] == [
        (("x", "y"), None)
    ]


def test_labels_in_utf8_fit_a_corpus_in_a_code_page(tmp_path):
    for encoding in ("utf-8", "cp1257"):
        (tmp_path / "labels.csv").write_text("author,gender\nąž,f\n", encoding)
        corpus = read(
            tmp_path, "author,text\nąž,x\n".encode("cp1257"), encoding="cp1257", labels=tmp_path / "labels.csv"
        )
        assert [each.label for each in corpus] == ["female"]


def test_half_an_emoji_stops_nothing(tmp_path):
    assert next(iter(read(tmp_path, '[{"author": "\\ud83d", "text": "a \\ud83d"}]', "a.json"))).posts == ("a ?",)


def test_quoted_newlines_survive_in_a_large_file(tmp_path):
    post = "a line\nb,female,another line\n" * 20 + "end"
    corpus = read(tmp_path, "author,gender,text\n" + "".join(f'{row % 9},male,"{post}"\n' for row in range(9000)))
    assert [each.posts for each in corpus] == [(post,) * 1000] * 9


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.csv", "Sex;User ID\nWoman;007\n;1234567890123456789\nm;gone\n"),
        ("truth.txt", "007:::F\ngone:::M\n"),
        ("labels.xlsx", workbook([["id", "label"], ["007", "f"], ["gone", "m"]])),
    ],
    ids=["csv", "pan", "xlsx"],
)
def test_labels_come_from_a_file_of_their_own(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    corpus = read(tmp_path, CLEAN.replace("gender", "other"), labels=tmp_path / name)
    assert [each.label for each in corpus] == ["female", None]
    assert corpus.problems == ["Labels left out because no author has their id: 1 (gone)"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("author,gender\n007,male\n", "labelled female in .* but male in"),
        ("author,gender\n007,f\n007,m\n", "labelled male on line 3"),
        ("author,gender\n7,f\n", "leading zeros"),
        ("author,gender\n007,\n", "has no labels"),
        ("author,kind\n007,f\n", "--label-column"),
    ],
)
def test_wrong_labels_are_explained(tmp_path, content, message):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        list(read(tmp_path, CLEAN, labels=tmp_path / "labels.csv"))


POST = st.text(st.characters(codec="utf-8", exclude_characters="\r"), min_size=1).filter(lambda p: p == p.strip())


@given(st.lists(st.tuples(st.sampled_from("abc"), POST), min_size=1), st.sampled_from(",;\t"))
def test_any_posts_survive_every_format(tmp_path_factory, rows, delimiter):
    folder = tmp_path_factory.mktemp("table")
    with open(folder / "a.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("author", "text"), *rows])
    (folder / "a.jsonl").write_text("\n".join(json.dumps({"author": a, "text": t}) for a, t in rows))
    expected = {author: tuple(post for owner, post in rows if owner == author) for author, _ in rows}
    (folder / "a.json").write_text(json.dumps([{"author": author, "text": text} for author, text in rows]))
    pd.DataFrame(rows, columns=["author", "text"]).to_parquet(folder / "a.parquet")
    for name in ("a.csv", "a.jsonl", "a.json", "a.parquet"):
        assert {each.id: each.posts for each in read_corpus(folder / name)} == expected
