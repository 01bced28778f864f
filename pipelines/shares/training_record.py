"""A run's training authors, their labels and their out-of-fold scores. The saved model is overconfident on them."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from upath import UPath

from gp_models.core.author import Author
from gp_models.training.duplicates import ItemIndex, Items
from pipelines.corpus.base import Problems
from pipelines.corpus.leaks import AuthorHashes
from pipelines.storage.run_files import PREDICTIONS, TRAINING_HASHES

# Our CSV files put an apostrophe before a text that a spreadsheet would run.
_ESCAPE = re.compile(r"^'(?=[=+\-@\t\r])")
_SHORT_NUMBER = re.compile(r"(?<!\d)\d{1,6}(?!\d)")
_FEWEST_IN_SERIES = 5


class TrainingRecord:
    """`labels` and the out-of-fold `probabilities` have a row per training author. Labels are indices."""

    def __init__(self, hashes: AuthorHashes, table: pd.DataFrame, labels: Sequence[str]) -> None:
        self._hashes, self._posts = hashes, ItemIndex(hashes.items["posts"], "posts")
        self._rows = {key: row for row, key in enumerate(zip(table["lang"], table["author"], strict=True))}
        self.labels = np.array([labels.index(label) for label in table["truth"]])
        self.probabilities = table.reindex(columns=[f"p_{label}" for label in labels], fill_value=0).to_numpy(float)
        # Ids such as 17 or p017 are given out anew in each study, so an equal one is no sign of the same person.
        series = [_SHORT_NUMBER.sub("#", author_id) for author_id in table["author"]]
        sizes = Counter(series)
        self._is_serial = np.array([name == "#" or sizes[name] >= _FEWEST_IN_SERIES for name in series])

    @classmethod
    def open(cls, run: UPath | None, labels: Sequence[str], problems: Problems) -> Self | None:
        """None if a file is gone, or was edited so that its rows no longer follow the other's."""
        if run is None:
            return None
        hashes_file, predictions = run / TRAINING_HASHES, run / PREDICTIONS
        try:
            hashes = AuthorHashes.parse(hashes_file.read_bytes(), str(hashes_file))
            table = pd.read_csv(io.BytesIO(predictions.read_bytes()), dtype=str, keep_default_na=False)
            for column in ("author", "lang", "truth"):
                table[column] = [_ESCAPE.sub("", cell) for cell in table[column]]
            keys = list(zip(table["lang"], table["author"], strict=True))
            if len(keys) == len(hashes.has_text) and keys == sorted(keys):
                return cls(hashes, table, labels)
        except (FileNotFoundError, KeyError, ValueError):
            pass
        for name in TRAINING_HASHES, PREDICTIONS:
            problems.add("Training authors cannot be recognised without these files as the run wrote them", name)
        return None

    def rows_by_id(self, lang: str, authors: Sequence[Author]) -> np.ndarray:
        """Each author's row by their id alone, or -1. `lang` is that of the model that reads them."""
        return np.array([self._rows.get((lang, author.id), -1) for author in authors])

    def recognise(self, lang: str, authors: Sequence[Author]) -> np.ndarray:
        """Each author's row, or -1. A match needs most of their posts, or an id that is not a serial number."""
        by_id, by_posts = self.rows_by_id(lang, authors), self._posts.match(Items.of_posts(authors))
        is_same = (by_id >= 0) & (~self._is_serial[by_id] | (by_posts == by_id))
        if (undecided := ~is_same & (by_posts >= 0)).any():
            # Accounts with the same posts may be different people, as in a group blog. Then only the id tells.
            is_same |= undecided & (by_id >= 0) & (self._main_accounts[by_id] == self._main_accounts[by_posts])
            by_posts[self._duplicates_disagree[by_posts]] = -1
        return np.where(is_same, by_id, by_posts)

    @cached_property
    def _main_accounts(self) -> np.ndarray:
        return self._hashes.main_accounts()

    @cached_property
    def _duplicates_disagree(self) -> np.ndarray:
        return np.isin(self._main_accounts, self._main_accounts[self.labels != self.labels[self._main_accounts]])
