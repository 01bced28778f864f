"""`sample`: a simple random sample of authors, as a table to fill in."""

from functools import cache
from typing import TypedDict

import numpy as np
import pandas as pd

from gp_models.core.task import Task
from gp_models.errors import InputError
from gp_models.system.files import PathLike
from pipelines.corpus import Authors, Corpus, as_corpus
from pipelines.corpus.labels import ORDER_COLUMN
from pipelines.reporter import Reporter, plural, uses_reporter, warn
from pipelines.stages.training_sets import check_seed
from pipelines.storage.destination import TableDestination
from pipelines.storage.earlier_outputs import blank_sample

# A spreadsheet's cell holds little more.
_SHOWN_CHARACTERS = 30_000


class SampleResult(TypedDict):
    task: str
    authors: int
    sampled: int
    output: str
    problems: list[str]


@uses_reporter
def sample(
    corpus: Authors,
    size: int,
    output: PathLike,
    *,
    task: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    reporter: Reporter | None = None,
) -> SampleResult:
    """The table shows each author's posts, and no guess of a model's that could sway whoever labels them.

    `task` names the column to fill in.
    """
    source = as_corpus(corpus)
    column = (Task.named(task) if task else source.task).name
    check_seed(seed)
    if size < 1:
        raise InputError(f"-n must be at least 1, not {size}.")
    shuffled_ids = cache(lambda: _shuffled_ids(source, seed))
    destination = TableDestination(blank_sample(shuffled_ids), output, [source], overwrite)
    ids = shuffled_ids()
    if size > len(ids):
        warn(f"The corpus has only {plural(len(ids), 'author')}, so the sample is all of them.")
    # In random order, so that any first part of the table is a random sample too. A column keeps that order.
    order = {author_id: place for place, author_id in enumerate(ids[:size], start=1)}
    rows = [
        {
            "author": author.id,
            column: "",
            "lang": author.lang,
            "text": _shown(author.posts),
            ORDER_COLUMN: order[author.id],
        }
        for author in source
        if author.id in order
    ]
    destination.write_batches([pd.DataFrame(rows).sort_values(ORDER_COLUMN)])
    return {
        "task": column,
        "authors": len(ids),
        "sampled": len(order),
        "output": str(destination.path),
        "problems": source.problem_log.report(),
    }


def _shuffled_ids(corpus: Corpus, seed: int) -> list[str]:
    languages: dict[str, str] = {}
    for author in corpus:
        if languages.get(author.id) == author.lang:
            raise InputError(f"Author {author.id} is given twice. Put all their posts in one Author.")
        if languages.setdefault(author.id, author.lang) != author.lang:
            raise InputError(
                f"The id {author.id} names an author in {languages[author.id]!r} and another in {author.lang!r}, whom "
                "a file of labels could not tell apart. Draw a sample for each language with --lang."
            )
    ids = sorted(languages)
    return [ids[row] for row in np.random.default_rng(seed).permutation(len(ids))]


def _shown(posts: tuple[str, ...]) -> str:
    text = "\n".join(posts)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
