"""`sample`: a simple random sample of authors, as a table to fill in."""

from typing import Any

import numpy as np
import pandas as pd

from gp_models.errors import InputError
from gp_models.files import PathLike
from pipelines.console import warn
from pipelines.corpus import Authors, as_corpus
from pipelines.dataset import check_seed
from pipelines.outputs import check_table_name, output_path, write_table

# A spreadsheet's cell holds little more.
_SHOWN_CHARACTERS = 30_000


def sample(corpus: Authors, size: int, output: PathLike, *, seed: int = 0, overwrite: bool = False) -> dict[str, Any]:
    """The table shows each author's posts, and no guess of a model's that could sway whoever labels them."""
    source = as_corpus(corpus)
    check_seed(seed)
    check_table_name(target := output_path(output, *source.inputs))
    if size < 1:
        raise InputError(f"-n must be at least 1, not {size}.")
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists, and may hold your labels. Choose another -o, or pass --overwrite.")
    ids = sorted({author.id for author in source})
    if size > len(ids):
        warn(f"The corpus has only {len(ids)} authors, so the sample is all of them.")
    # In random order, so that any first part of the table is a random sample too.
    chosen = {ids[row]: place for place, row in enumerate(np.random.default_rng(seed).permutation(len(ids))[:size])}
    rows = [
        {"author": author.id, "gender": "", "lang": author.lang, "text": _shown(author.posts)}
        for author in source
        if author.id in chosen
    ]
    write_table(target, [pd.DataFrame(sorted(rows, key=lambda row: chosen[row["author"]]))])
    return {"authors": len(ids), "sampled": len(chosen), "output": str(target), "problems": source.found.report()}


def _shown(posts: tuple[str, ...]) -> str:
    text = "\n".join(posts)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
