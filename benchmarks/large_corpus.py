"""Corpora of any size, for timing alone: pan18's English posts, dealt out again, with words that keep being new."""

import csv
import random

from benchmarks.common import data
from gp_models.system.files import cache_folder
from pipelines import read_corpus

POSTS = 100


def large_corpus(authors, posts_each=POSTS):
    """A CSV file, which is kept in the cache folder."""
    file = cache_folder() / "benchmarks" / f"corpus-{authors}-{posts_each}.csv"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        real, rng = list(read_corpus(data("pan18", "en"))), random.Random(authors)
        by_label = [[each for each in real if each.label == label] for label in ("female", "male")]
        with file.open("w", newline="", encoding="utf-8") as opened:
            writer = csv.writer(opened)
            writer.writerow(["author", "gender", "region", "text"])
            for number in range(authors):
                sources = rng.sample(by_label[number % 2], 3)
                posts = rng.sample([post for each in sources for post in each.posts], posts_each)
                writer.writerows(
                    [f"a{number}", sources[0].label, number // 2 % 4, _varied(post, rng)] for post in posts
                )
    return file


def _varied(post, rng):
    """One word gets a typing error, so that the vocabulary grows with the corpus as a real one does."""
    at = rng.randrange(len(post))
    return post[:at] + rng.choice("abcdefghijklmnopqrstuvwxyz") + post[at + 1 :]
