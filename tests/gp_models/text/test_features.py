from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from gp_models import Author
from gp_models.text.features.ngrams import TermKeys, UncountedNgrams
from gp_models.text.features.normalize import join_posts, with_placeholders
from gp_models.text.features.sequences import (
    split_chars,
    split_tokens,
)
from gp_models.view import one_shard
from pipelines.demo.corpus import generate_authors
from tests.helpers import parts_of


def spelt(sequences):
    symbols = sequences.symbols.to_pylist()
    return [
        [symbols[each] for each in sequences.ids[a:b]] for a, b in zip(sequences.starts, sequences.ends, strict=True)
    ]


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("see https://t.co/a#b@c now", "see HTTPURL now"),
        ("www.example.org, awww.so nice", "HTTPURL awww.so nice"),
        ("@someone hi #topic", "@MENTION hi #HASHTAG"),
        ("me@example.org C# #مَرحبا_بكم", "me@example.org C# #HASHTAG"),
        ("ac\u030ciu\u0304\r\nlabai", "ačiū\nlabai"),
        ("half \ud83d an emoji", "half ? an emoji"),
    ],
)
def test_placeholders_and_one_spelling(post, expected):
    assert with_placeholders(join_posts([post]), keep_hashtags=False) == expected


def test_tokens_keep_emoji_single_letters_and_marks():
    tokens = spelt(split_tokens(["I ❤️you!! #tag", "", "مَرْحَبًا नमस्ते 你好 į"]))
    assert tokens == [["I", "❤️", "you", "!", "!", "#tag"], [], ["مَرْحَبًا", "नमस्ते", "你", "好", "į"]]


def test_a_count_beyond_16_bits_is_exact():
    counts = UncountedNgrams(split_chars(["a" * 70_000]), 1, 1, "").counted()
    assert counts.total_counts().tolist() == [70_000]


def test_only_arabic_is_reversed_post_by_post_and_words_keep_their_spelling():
    posts = ("ab cd", "ef @x")
    features = parts_of("martinc2018")[0]([Author("1", "ar", posts), Author("2", "en", posts)])
    assert ["".join(chars) for chars in spelt(features.chars)] == ["dc ba NOITNEM@ fe", "ab cd ef @MENTION"]
    assert spelt(features.tokens)[0] == ["cd", "ab", "@MENTION", "ef"]


@given(st.lists(st.text("abą😀 ", max_size=30), max_size=6), st.integers(1, 4), st.integers(0, 3))
def test_ngram_counts_equal_a_plain_count(documents, shortest, extra):
    ngrams = UncountedNgrams(split_chars(documents), shortest, shortest + extra, "")
    counts = ngrams.counted()
    some = TermKeys(np.unique(np.append(counts.keys[::2], np.uint64(7))))
    np.testing.assert_array_equal(ngrams.select(some).toarray(), counts.select(some).toarray())
    terms = counts.terms(np.arange(len(counts.keys))).to_pylist()
    for document, row in zip(documents, counts.select(TermKeys(counts.keys)).toarray(), strict=True):
        lengths = range(shortest, shortest + extra + 1)
        expected = Counter(document[at : at + n] for n in lengths for at in range(len(document) - n + 1))
        assert {term: count for term, count in zip(terms, row, strict=True) if count} == expected


def test_the_papers_tfidf_is_scikit_learns():
    authors = generate_authors("lt", 40, 0) + generate_authors("en", 14, 0, lean=4)
    extract, head = parts_of("martinc2018")
    features = extract(authors)
    head.fit_vocabularies(one_shard(features))
    documents = [with_placeholders(join_posts(each.posts), keep_hashtags=False) for each in authors]
    reference = TfidfVectorizer(min_df=10, max_df=0.8, sublinear_tf=True).fit(documents)
    terms = head.terms_[0].terms.to_pylist()
    assert len(terms) > 30
    columns = [reference.vocabulary_[term.lstrip("#@")] for term in terms]
    assert len(columns) == len(reference.vocabulary_)
    expected = reference.transform(documents).toarray()[:, columns]
    np.testing.assert_allclose(head.inputs(features).tfidf.toarray(), expected, atol=1e-6)


def test_the_paper_keeps_words_of_30_to_70_percent_of_the_documents():
    documents = [" ".join(f"in{count}" for count in (2, 3, 7, 8) if row < count) for row in range(10)]
    extract, head = parts_of("martinc2018")
    head.fit_vocabularies(one_shard(extract(documents)))
    assert sorted(head.words_.terms.to_pylist()) == ["in3", "in7"]
