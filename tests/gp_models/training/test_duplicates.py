"""Who counts as the same author: within a corpus, for the folds, and between a run and another corpus."""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load

from gp_models import Author
from pipelines.corpus.leaks import AuthorHashes
from pipelines.stages.training_sets import training_sets_by_language


def writer(name, posts, label="female"):
    return Author(name, "en", [f"Post number {number}, which {name} wrote" for number in range(posts)], label=label)


def debate(count, mark, seed=0):
    """Strangers who retweet from one pool. Half are light users, with one to three posts and none of their own."""
    rng, popularity = np.random.default_rng(seed), 1 / np.arange(10, 1510)
    authors = []
    for row in range(count):
        own_posts, retweets = (0, rng.integers(1, 4)) if row % 2 else (rng.integers(2, 12), rng.integers(3, 15))
        author = writer(f"user-{seed}-{row:04}", own_posts, ("female", "male")[rng.integers(2)])
        shared = rng.choice(len(popularity), retweets, replace=False, p=popularity / popularity.sum())
        authors.append(replace(author, posts=(*author.posts, *(f"{mark}A much shared opinion, {n}" for n in shared))))
    return authors


def groups_and_folds(authors):
    dataset = training_sets_by_language(authors, 10, 0)[0]
    return dict(zip((author.id for author in dataset.authors), dataset.main_accounts, strict=True)), dataset.split.folds


def match(training, others):
    stored = AuthorHashes.parse(AuthorHashes.of(training, None).dump(), "hashes")
    return stored.match(AuthorHashes.of(others, None))


@pytest.mark.parametrize("mark", ["RT @someone: ", ""])
def test_retweets_link_no_strangers_while_duplicates_and_subsets_stay_together(mark):
    strangers = debate(2000, mark)
    originals = strangers[:200:2]
    duplicates = [replace(author, id=f"{author.id}-copy") for author in originals[:50]]
    subsets = [replace(author, id=f"{author.id}-part", posts=author.posts[:2]) for author in originals[50:]]
    main_accounts, folds = groups_and_folds([*strangers, *duplicates, *subsets])
    for original, duplicate in zip(originals, duplicates + subsets, strict=True):
        assert main_accounts[original.id] == main_accounts[duplicate.id]
    # Without the mark, two light users of one rare retweet cannot be told from a duplicate.
    assert len({main_accounts[author.id] for author in strangers}) >= (2000 if mark else 1990)
    assert np.ptp(np.bincount(folds)) <= 11


def test_a_slogan_links_nobody_but_any_number_of_copies_of_an_account_are_one_group():
    slogans = [f"Say no to the new bypass, part {number}" for number in range(4)]
    campaign = [Author(f"fan{row}", "en", np.delete(slogans, row % 4).tolist(), label="male") for row in range(100)]
    copies = [replace(writer("busy", 5), id=f"busy{row}") for row in range(30)]
    main_accounts, _ = groups_and_folds([*campaign, *copies, *(writer(f"other{row}", 3) for row in range(20))])
    assert len({main_accounts[author.id] for author in campaign}) == 100
    assert len({main_accounts[author.id] for author in copies}) == 1


def test_a_chain_is_cut_but_not_between_duplicates_and_the_folds_stay_even():
    posts = writer("everyone", 4010).posts
    chain = [
        Author(f"link{row}", "en", posts[4 * row :][:10], label=("female", "male")[row % 3 % 2]) for row in range(1000)
    ]
    duplicates = [replace(author, id=f"{author.id}b", posts=author.posts[:-1]) for author in chain[::50]]
    others = [writer(f"other{row}", 3, ("female", "male")[row % 2]) for row in range(200)]
    main_accounts, folds = groups_and_folds([*chain, *duplicates, *others])
    assert np.bincount(list(main_accounts.values())).max() <= 20
    assert all(main_accounts[duplicate.id] == main_accounts[duplicate.id[:-1]] for duplicate in duplicates)
    assert np.ptp(np.bincount(folds)) <= 7


@pytest.mark.parametrize("mark", ["RT @someone: ", ""])
def test_training_authors_match_with_more_or_fewer_posts_and_retweeters_do_not(mark):
    training = debate(1000, mark)
    rows = np.arange(0, 1000, 2)
    more = [Author("new", "en", training[row].posts + writer(f"later{row}", 100).posts) for row in rows]
    fewer = [Author("new", "en", training[row].posts[:2]) for row in rows]
    for authors in (more, fewer, training[::2]):
        assert match(training, authors)["posts"].tolist() == rows.tolist()
    assert np.sum(match(training, debate(1000, mark, seed=1))["posts"] >= 0) <= (10 if not mark else 0)


def test_a_marked_retweet_matches_nobody_even_if_only_one_training_author_has_it():
    retweets = tuple(f"RT @someone: a rarely shared opinion, {number}" for number in range(5))
    known = [writer("first", 3), Author("second", "en", writer("second", 2).posts + retweets)]
    assert match(known, [Author("fan", "en", retweets)])["posts"].tolist() == [-1]


def test_where_strangers_share_nothing_one_post_is_enough_and_ids_match_apart_from_posts():
    training = [writer("essayist", 1), writer("blogger", 8), Author("12", "en", ["yes", "no", "ok"])]
    new = [
        replace(writer("essayist", 5), id="blogger"),
        replace(writer("blogger", 1), id="12"),
        replace(training[2], id="renamed"),
        Author("quoter", "en", writer("quoter", 4).posts + training[1].posts[:2]),
        Author("silent"),
    ]
    found = match(training, new)
    assert (found["posts"].tolist(), found["ids"].tolist()) == ([0, 1, 2, -1, -1], [1, -1, -1, -1, -1])
    assert [match(training, [author])["posts"][0] for author in new] == found["posts"].tolist()


def test_the_hashes_are_those_of_the_first_release():
    author = Author("someone", "en", ["RT @other: this is long enough to count", "short", "also short"])
    arrays = {name: array.tolist() for name, array in load(AuthorHashes.of([author], None).dump()).items()}
    assert arrays == {
        "has_text": [True],
        "ids.keys": [6344449222192325645],
        "ids.sizes": [1],
        "ids.wholes": [0],
        "photos.keys": [],
        "photos.sizes": [0],
        "photos.wholes": [0],
        "posts.keys": [12200034477597748940],
        "posts.sizes": [1],
        "posts.wholes": [4227423751331479011],
    }
