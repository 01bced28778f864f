"""Whether a column called `name` or `description` is about its authors, or about a video, a thread or a topic."""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipelines.corpus.formats.table import as_list

VAGUE_HEADERS = "name", "description"
_FEWEST_AUTHORS, _FEWEST_WITH_SEVERAL_ROWS = 30, 5
# Even bare first names are far more varied than this many equally common values.
_FEW_VALUES = 5


def is_about_something_else(authors: pa.StringArray, values: pa.StringArray) -> bool:
    """Whether most authors' rows disagree, or many authors share a handful of values."""
    rows = pd.DataFrame({"author": as_list(authors), "value": as_list(values)}).query("author != '' and value != ''")
    by_author = rows.groupby("author")["value"].agg(["size", "nunique", "first"])
    varies = by_author["nunique"][by_author["size"] > 1] > 1
    if len(varies) >= _FEWEST_WITH_SEVERAL_ROWS and varies.mean() > 0.5:
        return True
    shares = by_author["first"].value_counts(normalize=True)
    return len(by_author) >= _FEWEST_AUTHORS and np.square(shares).sum() * _FEW_VALUES >= 1
