from collections import Counter

import pytest

from gp_models import InputError
from pipelines import read_corpus

DOCUMENTS = "<document><![CDATA[tea &amp; cake\r\nat 4 &lt;3 x?a&copy=1\t\t]]></document><document></document>"
POSTS = ("tea & cake\nat 4 <3 x?a&copy=1",)
WRAPPED = f'<author lang="en"><documents>{DOCUMENTS}</documents></author>'


def make(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content, encoding="utf-8", newline="")
    return root


@pytest.mark.parametrize(
    "files",
    [
        {"en/007.xml": f'<author id="x" lang="en">{DOCUMENTS}</author>', "en/truth.txt": "007:::F:::25-34:::0.3\n"},
        {"en/007.xml": WRAPPED, "en/truth.txt": "007:::female:::canada\n"},
        {"en/text/007.xml": WRAPPED, "en/en.txt": "\ufeff007:::female\r\n\r\n", "en/text/._007.xml": "junk"},
        {"en/text/007.xml": WRAPPED, "en.txt": "007:::female"},
        {"en/007.xml": WRAPPED, "en/truth.txt": "007:::human:::female\n"},
    ],
    ids=["2015", "2017", "2018 from Windows", "2018 test set", "2019"],
)
@pytest.mark.parametrize("start", [".", "en"])
def test_every_layout_gives_the_same_author(tmp_path, files, start):
    corpus = read_corpus(make(tmp_path, files) / start)
    assert [(each.id, each.lang, each.label, each.posts) for each in corpus] == [("007", "en", "female", POSTS)]
    assert corpus.problems == []


def test_2014_is_html_and_its_gender_attribute_is_no_label(tmp_path):
    xml = '<author type="blog" lang="EN" gender="xx"><documents><document><![CDATA[<p>a&nbsp;b<br/>c</p>]]>'
    (author,) = read_corpus(make(tmp_path, {"a.xml": xml + "</document></documents></author>"}))
    assert (author.lang, author.label, author.posts) == ("en", None, ("a\xa0b c",))


def test_mismatches_are_counted_once_and_no_author_is_lost(tmp_path):
    files = {f"en/text/{name}.xml": WRAPPED for name in "ab"} | {"en/text/c.xml": "<author>", "en/photo/d/1.png": ""}
    corpus = read_corpus(make(tmp_path, files | {"en/en.txt": "a:::male\nc:::male\nd:::male\ny:::male\nz:::male\n"}))
    assert len(corpus) == 4
    assert [(each.id, len(each.posts), len(each.photos)) for each in corpus][2:] == [("c", 0, 0), ("d", 0, 1)]
    truth, unlabelled, broken, photos_only = corpus.problems
    assert truth == "Truth lines without a file: 2 (y, z)"
    assert unlabelled == "Authors with a file but no truth line: 1 (b)"
    assert "c.xml" in broken
    assert photos_only == "Authors with photos but no text file: 1 (d)"


def test_an_unreadable_file_takes_its_neighbours_language(tmp_path):
    assert [each.lang for each in read_corpus(make(tmp_path, {"a.xml": "", "b.xml": WRAPPED}))] == ["en", "en"]


def test_lang_picks_a_language_or_names_one(tmp_path):
    make(
        tmp_path, {"pan/en/a.xml": WRAPPED, "pan/es/b.xml": WRAPPED.replace('"en"', '"es"'), "bare/c.xml": "<author/>"}
    )
    assert [each.id for each in read_corpus(tmp_path / "pan", lang="ES")] == ["b"]
    assert [each.lang for each in read_corpus(tmp_path / "bare")] == ["und"]
    assert [each.lang for each in read_corpus(tmp_path / "bare", lang="lt")] == ["lt"]
    with pytest.raises(InputError, match="one of: en, es"):
        list(read_corpus(tmp_path / "pan", lang="lt"))


def test_an_entity_is_never_read_from_another_file(tmp_path):
    make(tmp_path, {"secret": "hidden"})
    xml = f'<!DOCTYPE a [<!ENTITY x SYSTEM "file://{tmp_path}/secret">]><author><document>&x;</document></author>'
    (author,) = read_corpus(make(tmp_path, {"a.xml": xml}))
    assert author.posts == ()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"posts.csv": ""}, "not a PAN corpus"),
        ({"a.xml": WRAPPED, "truth.txt": "a,male"}, "Line 1 of"),
        ({"a.xml": WRAPPED, "truth.txt": "a:::male\na:::female"}, "both male and female"),
        ({"train/a.xml": WRAPPED, "test/a.xml": WRAPPED}, "is in both"),
    ],
)
def test_a_wrong_folder_is_explained(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        list(read_corpus(make(tmp_path, files)))


@pytest.mark.parametrize(
    ("folder", "languages", "labels", "photos"),
    [
        ("pan15", {"en": 152, "es": 100, "it": 38, "nl": 34}, {"female", "male"}, 0),
        ("pan18-photos", {"ar": 3, "en": 3, "es": 3}, {"female", "male"}, 90),
        ("pan-layouts/pan14-reviews", {"en": 24}, {"female", "male"}, 0),
        ("pan-layouts/pan17", {"en": 24}, {"female", "male"}, 0),
        ("pan-layouts/pan19", {"es": 36}, {"bot", "female", "male"}, 0),
    ],
)
def test_the_real_corpora(real_data, folder, languages, labels, photos):
    authors = list(read_corpus(real_data / folder))
    assert Counter(each.lang for each in authors) == languages
    assert {each.label for each in authors} == labels
    assert sum(len(each.photos) for each in authors) == photos
