from collections import Counter

import pytest

from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.text.features.vocabulary import ShardedTerms
from gp_models.training import extraction
from pipelines.demo.corpus import generate_authors
from pipelines.stages.training_sets import training_sets_by_language

AUTHORS = generate_authors("en", 60, 0)


def triples(author):
    text = " ␞ ".join(author.posts)
    return {text[at : at + 3] for at in range(len(text) - 2)}


@pytest.mark.parametrize(("shards", "fewest"), [(1, 2), (1, 5), (3, 6), (20, 2)])
def test_the_common_terms_and_a_folds_frequencies_equal_a_plain_count(monkeypatch, shards, fewest):
    characters = sum(author.characters for author in AUTHORS)
    monkeypatch.setattr(extraction, "SHARD_CHARACTERS", characters // shards + 1)
    monkeypatch.setattr(extraction, "_CHARACTERS_PER_USER", 1)
    monkeypatch.setattr(extraction, "_AUTHORS_PER_USER", len(AUTHORS) // fewest)
    monkeypatch.setattr("gp_models.text.features.extractors.with_placeholders", lambda text, keep_hashtags: text)
    (data,), (view,) = (
        training_sets_by_language(AUTHORS, 3, 0),
        Recipe.configure("ngram", {"features": "char:3"}).text_views,
    )
    features = data.view_data(view, Pretrained()).features
    assert len(features.loaders) == shards

    def plain_count(authors):
        users = Counter(term for author in authors for term in triples(author))
        return {term: count for term, count in users.items() if count >= fewest}

    spellings = features.common_terms["char:3"].spellings.to_pylist()
    assert sorted(spellings) == sorted(plain_count(AUTHORS))
    in_fold = data.split.folds != 0
    frequencies = ShardedTerms(features[in_fold], "char:3").document_frequencies()
    found = {term: count for term, count in zip(spellings, frequencies, strict=True) if count}
    assert found == plain_count(data.authors.take(in_fold.nonzero()[0]))
