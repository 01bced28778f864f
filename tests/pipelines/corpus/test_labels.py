"""What a label means, by whichever way it comes in."""

import gzip
from dataclasses import replace

import pandas as pd
import pytest

import gp_models
import pipelines
from gp_models import Author, InputError
from gp_models.system.files import as_path
from pipelines import read_corpus
from pipelines.cli.options import corpus_options, parse_prior
from pipelines.corpus import as_corpus
from pipelines.corpus.labels import read_labels
from pipelines.corpus.options import TableOptions
from pipelines.demo.corpus import generate_authors
from pipelines.stages.training_sets import training_sets_by_language
from pipelines.storage.tables import write_table
from tests.helpers import write_csv

TRAINING = generate_authors("en", 24, 0, lean=4)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return pipelines.train(TRAINING, tmp_path_factory.mktemp("run"), folds=3)


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def from_table(folder, cells, **options):
    rows = "".join(f"a{row},{cell},hello\n" for row, cell in enumerate(cells))
    return read_corpus(written(folder / "posts.csv", "author,gender,text\n" + rows), **options)


def from_label_file(folder, cells, **options):
    posts = written(folder / "posts.csv", "author,text\n" + "".join(f"a{row},hello\n" for row in range(len(cells))))
    rows = "".join(f"a{row},{cell}\n" for row, cell in enumerate(cells))
    return read_corpus(posts, labels=written(folder / "labels.csv", "author,gender\n" + rows), **options)


def from_pan(folder, cells, fields="", **options):
    for row in range(len(cells)):
        written(folder / f"a{row}.xml", "<author><document>hello</document></author>")
    written(folder / "truth.txt", "".join(f"a{row}:::{cell}{fields}\n" for row, cell in enumerate(cells)))
    return read_corpus(folder, **options)


def from_code(folder, cells):
    return as_corpus([Author(f"a{row}", posts="hello", label=cell) for row, cell in enumerate(cells)])


FILES = [from_table, from_label_file, from_pan]


@pytest.mark.parametrize("read", [*FILES, from_code])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["F", "M", "m."], ["female", "male", "male"]),
        (["W", "M", "D"], ["female", "male", "d"]),
        (["M", "Female"], ["male", "female"]),
        (["f", "Man"], ["female", "male"]),
        (["F", "NA"], ["female", None]),
        (["F", "M", "U", "X", "Nonbinary"], ["female", "male", None, "x", "nonbinary"]),
        (["1", "2", "9"], ["1", "2", "9"]),
        (["Mujer", "Hombre"], ["mujer", "hombre"]),
        (["woman", "n/a", "#N/A", "Unknown", "?", "Can’t tell", "-", "."], ["female", *[None] * 7]),
    ],
)
def test_labels_that_are_settled(tmp_path, read, cells, expected):
    corpus = read(tmp_path, cells)
    assert [author.label for author in corpus] == expected
    assert [author.label for author in corpus.labelled()] == list(filter(None, expected))


@pytest.mark.parametrize("read", [*FILES, from_code])
@pytest.mark.parametrize("cells", ["M V", "M H", "M", "M male", "M hombre", "F M V", "F M mujer", "F N", "M N", "F H"])
def test_a_letter_that_is_not_settled_is_asked_about(tmp_path, read, cells):
    corpus, first = read(tmp_path, cells.split()), "M" if "M" in cells else "F"
    assert first.lower() in [author.label for author in corpus]
    with pytest.raises(InputError, match=f"Pass --label-map .*{first}=…"):
        list(corpus.labelled())


def test_the_format_of_pan_2015_settles_m(tmp_path):
    assert [author.label for author in from_pan(tmp_path, ["M"], ":::25-34:::0.3:::0.1")] == ["male"]


@pytest.mark.parametrize("read", FILES)
@pytest.mark.parametrize(
    ("cells", "label_map", "expected"),
    [
        (["M", "v", "9"], "m=Female, V=male,9=", ["female", "male", None]),
        (["1", "2.0", "9"], {1: "F", 2: "M", 9: None}, ["female", "male", None]),
        (["K", "M"], "K=female", ["female", "male"]),
        (["F", "M", "NA"], "male=,NA=other", ["female", None, "other"]),
    ],
)
def test_a_label_map_recodes(tmp_path, read, cells, label_map, expected):
    assert [author.label for author in read(tmp_path, cells, label_map=label_map)] == expected


@pytest.mark.parametrize(
    ("cells", "label_map", "message"),
    [
        (["M", "V"], "V=male", "gender M stands for"),
        (["M", "F"], "M=female", "gender F stands for"),
        (["M", "V"], "M:female", "takes OLD=NEW"),
        (["M", "V"], "M=female,m=male", "two meanings"),
        (["1", "2"], "1=M,2=V", "1 into M, which is ambiguous"),
    ],
)
def test_a_label_map_that_leaves_doubt_is_refused(tmp_path, cells, label_map, message):
    with pytest.raises(InputError, match=message):
        list(from_table(tmp_path, cells, label_map=label_map).labelled())


def test_a_repeated_label_map_adds_up(tmp_path):
    corpus = from_table(tmp_path, ["M", "V"], **corpus_options(label_map=["M=female", "V=male"]))
    assert [author.label for author in corpus] == ["female", "male"]


def test_an_authors_rows_may_spell_one_label_in_several_ways(tmp_path):
    table = written(tmp_path / "posts.csv", "author,gender,text\na,NA,x\na,M,x\na,male,x\nb,F,x\nb,?,x\n")
    assert [author.label for author in read_corpus(table)] == ["male", "female"]


def test_an_author_made_in_code_spells_labels_like_a_table():
    assert [Author("a", label=text).label for text in ("Female", " MAN", "NA", "")] == ["female", "male", None, None]


def test_a_prior_is_spelled_like_labels(run):
    def chances(prior):
        return gp_models.load(run).predict(TRAINING[:2], prior=parse_prior(prior))["p_female"].tolist()

    assert chances("F=0.2,M=0.8") == chances("Woman=0.2") == chances("0.2") != chances("0.8")
    for prior in ("M=0.2", "M=0.2,V=0.8", "NA=0.2"):
        with pytest.raises(InputError, match="one of the model's labels: female, male"):
            chances(prior)
    with pytest.raises(InputError, match="female twice"):
        chances("F=0.2,woman=0.3")


def test_a_label_file_tells_labelled_from_blank_and_unknown(tmp_path):
    rows = "Draw order,author,gender\n3,c,9\n1.0,a,F\n2,b,\n,e,can't tell\n5E+00,d,M\n"
    labels = read_labels(written(tmp_path / "labels.csv", rows), TableOptions(label_map="9="))
    assert list(labels.by_author.items()) == [("c", None), ("a", "female"), ("b", None), ("e", None), ("d", "male")]
    assert (labels.unknown, labels.order) == ({"c", "e"}, {"c": 3, "a": 1, "b": 2, "d": 5})
    labels = read_labels(written(tmp_path / "truth.txt", "a:::female\nb:::\nc:::NA\n"), TableOptions())
    assert (labels.unknown, labels.order) == ({"c"}, None)


@pytest.mark.parametrize(("rows", "message"), [("a,NA\nb,\n", "has no labels"), ("a,M\nb,V\n", "--label-map")])
def test_a_label_file_without_a_clear_label_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_labels(written(tmp_path / "labels.csv", "author,gender\n" + rows), TableOptions())


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl", "parquet"])
def test_predictions_are_refused_as_labels(run, tmp_path, ending):
    pipelines.predict(run, TRAINING, file := tmp_path / f"out.{ending}")
    for column in (None, "Gender", "gender_text"):
        with pytest.raises(InputError, match="table of predictions"):
            read_labels(file, TableOptions(label_column=column))


@pytest.mark.parametrize("kept", ["p_female", "p_male", "gender_text", "faces", "truth"])
def test_predictions_are_known_by_any_one_column_also_as_excel_saves_them(run, tmp_path, kept):
    table = pd.read_csv(run.path / "predictions.csv")[["author", "gender", kept]]
    table.to_csv(file := tmp_path / "saved.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    with pytest.raises(InputError, match="table of predictions"):
        read_corpus(write_csv(tmp_path / "posts.csv", TRAINING), labels=file)


def test_the_truth_beside_predictions_is_accepted_and_so_is_a_coders_own_table(run, tmp_path):
    with pytest.raises(InputError, match="pass --label-column truth"):
        read_labels(run.path / "predictions.csv", TableOptions())
    labels = read_labels(run.path / "predictions.csv", TableOptions(label_column="truth"))
    assert labels.by_author == {author.id: author.label for author in TRAINING}
    coded = written(tmp_path / "coded.csv", "author,lang,gender,note,p_id\na,en,female,from the bio,7\n")
    assert read_labels(coded, TableOptions()).by_author == {"a": "female"}


def test_our_own_csv_reads_back_as_labels_and_as_a_corpus(tmp_path):
    ids = ["@name", "=1+1", "-x", "'quoted", "007"]
    write_table(as_path(file := tmp_path / "a.csv"), [pd.DataFrame({"author": ids, "gender": "female", "text": "x"})])
    text = file.read_text("utf-8-sig")
    assert "'@name" in text
    (packed := tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    for each in (file, packed):
        assert list(read_labels(each, TableOptions()).by_author) == [author.id for author in read_corpus(each)] == ids


def test_lang_counts_the_authors_whom_it_leaves_out(tmp_path):
    table = read_corpus(written(tmp_path / "a.csv", "author,lang,text\n1,en,x\n2,es,x\n3,lt,x\n"), lang="en")
    for name in ("en/1", "es/1", "lt/1"):
        (tmp_path / name).parent.mkdir()
        written(tmp_path / f"{name}.xml", "<author><document>x</document></author>")
    for corpus, examples in (table, "es/2, lt/3"), (read_corpus(tmp_path, lang="en"), "es/1, lt/1"):
        assert len(corpus) == 1
        assert corpus.problems == [f"Authors left out because --lang picks another language: 2 ({examples})"]


def test_ambiguous_labels_stop_only_the_commands_that_use_them(run, tmp_path):
    letters = {"female": "M", "male": "V"}
    authors = [replace(author, label=letters[author.label]) for author in generate_authors("en", 20, 1, lean=4)]
    table = write_csv(tmp_path / "posts.csv", authors)
    assert pipelines.predict(run, table, tmp_path / "out.csv")["authors"] == 20
    assert pipelines.sample(table, 5, tmp_path / "sample.csv")["sampled"] == 5
    assert pipelines.prevalence(run, table)["overall"]["authors"] == 20
    assert pipelines.explain(run, table, author="en-0000")["for"] == "female"
    (problem,) = pipelines.check(table)["problems"]
    assert "--label-map M=…,V=…" in problem
    for command in (pipelines.train, pipelines.tune, pipelines.compare):
        with pytest.raises(InputError, match="--label-map"):
            command(table, tmp_path / "run")
    with pytest.raises(InputError, match="--label-map"):
        pipelines.evaluate(run, table)
    mapped = pipelines.evaluate(run, read_corpus(table, label_map="M=female,V=male"))
    assert mapped["languages"]["en"]["accuracy"]["text"] > 0.8


RARE = [
    *TRAINING,
    Author("rare", "en", "a post of my own", label="nonbinary"),
    Author("silent", "en", label="other"),
    *generate_authors("ar", 3, 0),
    *(Author(f"links{row}", "es", f"https://example.org/{row}", label=TRAINING[row].label) for row in range(8)),
]


def test_a_label_or_language_with_too_few_authors_is_left_out_and_named(run, tmp_path):
    metrics = pipelines.train(RARE, tmp_path / "run", folds=3).metrics
    assert metrics["languages"] == run.metrics["languages"]
    nonbinary, other, arabic, spanish = metrics["problems"]
    assert nonbinary.endswith("labelled 'nonbinary': 1 (rare)")
    assert other.endswith("labelled 'other': 1 (silent)")
    assert "'ar' has these labelled authors with text: 2 female, 1 male" in arabic
    assert arabic.endswith("3 (ar-0000, ar-0001, ar-0002)")
    assert "'es' has only links" in spanish
    assert nonbinary in pipelines.check(RARE)["problems"]
    study = written(tmp_path / "study.yaml", "model: nbm")
    assert (
        pipelines.compare(RARE, tmp_path / "compare", study=study, folds=3).metrics["problems"] == metrics["problems"]
    )


def test_a_search_leaves_out_a_language_that_only_training_could_learn():
    authors = TRAINING + generate_authors("ar", 8, 0)
    assert [each.lang for each in training_sets_by_language(authors, 3, 0)] == ["ar", "en"]
    assert [each.lang for each in training_sets_by_language(authors, 3, 0, fewest=6)] == ["en"]


def test_a_corpus_without_a_trainable_language_is_refused_with_each_reason(tmp_path):
    with pytest.raises(InputError, match=r"'ar'.*Add authors.*'en'.*Pass --folds 2"):
        pipelines.train(TRAINING[:4] + generate_authors("ar", 3, 0), tmp_path)


def test_check_points_out_typos_and_codes_but_not_other_labels(tmp_path):
    cells = ["female", "male", "nonbinary"] * 3 + ["femal", "mael", "wman", "non-binary", "unkown", "9", "bot", "other"]
    details = pipelines.check(from_table(tmp_path, cells))["details"]
    assert details["Labels that look like typos (see --label-map)"] == [
        "'femal' (1) for 'female'",
        "'mael' (1) for 'male'",
        "'wman' (1) for 'female'",
        "'non-binary' (1) for 'nonbinary'",
        "'unkown' (1) for 'unknown'",
    ]
    assert details["Labels that are each a class of their own, unless --label-map recodes them"] == ["'9' (1)"]


def test_evaluate_and_explain_leave_an_unknown_language_undetermined(run, tmp_path):
    authors = generate_authors("en", 10, 1, lean=4) + generate_authors("lt", 4, 1)
    languages = pipelines.evaluate(run, authors, tmp_path / "out")["languages"]
    assert [languages[lang]["coverage"]["combined"] for lang in ("en", "lt")] == [1, 0]
    explanation = pipelines.explain(run, authors, author="lt-0000")
    assert (explanation["answer"]["gender"], explanation["terms"]) == ("", [])
    assert "the model lacks (lt" in explanation["answer"]["note"]


@pytest.mark.parametrize("read", FILES)
def test_values_that_give_no_label_are_named(tmp_path, read):
    corpus = read(tmp_path, ["F", "M", "None", "-99", ""])
    assert [author.label for author in corpus] == ["female", "male", None, None, None]
    assert corpus.problems == ["Values read as no label (see --label-map): 2 (none, -99)"]


def test_none_is_a_class_in_another_task_than_gender(tmp_path):
    rows = [(a.id, "None" if a.label == "male" else "Quaker", post) for a in TRAINING for post in a.posts]
    corpus = read_corpus(pd.DataFrame(rows, columns=["author", "religion", "text"]), label_column="religion")
    assert {author.label for author in as_corpus(list(corpus))} == {"none", "quaker"}
    assert gp_models.load(pipelines.train(corpus, tmp_path / "run", model="nbm", folds=2)).labels == ["none", "quaker"]
    assert [author.label for author in from_code(tmp_path, ["F", "M", "None"])] == ["female", "male", None]
