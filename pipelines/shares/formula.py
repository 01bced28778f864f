"""A formula and a corpus -> the rows of a regression, once for each label that their authors may have."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gp_models.errors import InputError
from gp_models.estimates.sampled.regression import Family, RegressionRows
from pipelines.corpus.base import Problems
from pipelines.corpus.layouts.columns import listed
from pipelines.corpus.numbers import looks_numeric
from pipelines.corpus.row_values import POSTS, WORDS, Columns, RowValues

Unit = Literal["authors", "posts"]
# A name in backticks or in Q(), any other text in quotes, or a bare name that is no function or keyword argument.
_TOKEN = re.compile(r"""`([^`]+)`|Q\(['"](.+?)['"]\)|'[^']*'|"[^"]*"|(?<![\w.])([^\W\d][\w.]*+)(?!\s*(?:\(|=[^=]))""")
_ARITHMETIC = re.compile(r"\bI\((?:[^()]|\([^()]*\))*\)|\{[^{}]*\}")
_AS_CATEGORIES = re.compile(r"\bC\(\s*`?([^`,()]+)")
_METHOD_OWNER = re.compile(r"(?<![\w.])([^\W\d]\w*)\.[\w.]+\(")
_POWER_OF_ONE_TERM = re.compile(r"[~+]\s*([\w.]+)\s*(?:\^|\*\*)\s*(\d+)\s*(?:\+|$)")
_MOST_CATEGORIES = 200


@dataclass(frozen=True)
class FormulaRows:
    rows: RegressionRows
    term_names: list[str]
    outcome: str
    unit: Unit
    averaged: list[str]


class Formula:
    """Its variables are the corpus's columns, `posts`, `words`, `lang`, the task, and each label as 0 or 1."""

    def __init__(self, text: str, family: str, unit: str | None, columns: Columns, task: str, labels: Sequence[str]):
        if not all(part.strip() for part in text.partition("~")):
            raise InputError(f'--formula takes an outcome and its terms, such as "likes ~ female + age", not {text!r}.')
        if power := _POWER_OF_ONE_TERM.search(_ARITHMETIC.sub("I()", text)):
            raise InputError(
                f"In a formula, a power of {power[1]} is {power[1]} itself. Write I({power[1]} ** {power[2]})."
            )
        if family not in ("linear", "logistic"):
            raise InputError(f"--family is linear or logistic, not {family!r}.")
        if unit not in (None, "authors", "posts"):
            raise InputError(f"--rows is authors or posts, not {unit!r}.")
        self.text, self._unit, self.task, self._columns = text, unit, task, columns
        self.family: Family = "logistic" if family == "logistic" else "linear"
        names = dict.fromkeys([*_names_in(text), *_METHOD_OWNER.findall(text)])
        self.label_names = [name for name in names if name in (task, *labels)]
        if not self.label_names:
            raise InputError(
                f"The formula has none of the terms {', '.join([*labels, task])}, so it needs no sample. "
                f'Add one, as in "likes ~ {labels[0]} + age".'
            )
        others = (name for name in names if name not in self.label_names)
        self.variables = [name for name in others if name in (POSTS, WORDS, "lang") or columns.has(name)]

    def rows(
        self, values: RowValues, labels: Sequence[str], classes: Sequence[int], known: pd.Series, problems: Problems
    ) -> FormulaRows:
        """`classes` are the indices among `labels` of those that stay in. `known` has the sample's, by author."""
        table, unit, averaged = self._table(values, problems)
        names = [labels[index] for index in classes]
        # Transforms such as center() learn from the data, so they get one version of it, with the known labels.
        provisional = known.reindex(table.index).where(lambda given: given.isin(names))
        filled = np.where(provisional.isna(), np.resize(names, len(table)), provisional)
        outcomes, terms, term_names, outcome = self._matrices(table, filled, names)
        if not (np.isfinite(outcomes).all() and np.isfinite(terms).all()):
            raise InputError(
                "The formula gives no number for some rows, as log(0) does. For counts, write np.log1p(…)."
            )
        if self.family == "logistic" and not np.isin(outcomes, (0, 1)).all():
            raise InputError(f'--family logistic needs an outcome of 0 or 1, such as "I({outcome} > 0) ~ …".')
        _refuse_redundant_terms(terms, term_names)
        return FormulaRows(
            RegressionRows(np.array(classes), terms, outcomes, table.index.to_numpy()),
            term_names,
            outcome,
            unit,
            averaged,
        )

    def _table(self, values: RowValues, problems: Problems) -> tuple[pd.DataFrame, Unit, list[str]]:
        """Indexed by author, with the variables that were averaged over an author's rows."""
        columns, categories = self._variables(values)
        table = _own_posts(values, columns, categories)
        counted = [name for name in (POSTS, WORDS) if name in columns and name not in values.cells]
        if POSTS in counted:
            table[POSTS] = np.bincount(values.authors[values.own_rows], columns[POSTS][values.own_rows])[table.index]
        varying = [name for name in table if table[name].groupby(level=0).nunique().max() > 1]
        per_post = [name for name in varying if name in categories or not values.is_about_author(columns[name])]
        unit: Unit = "posts" if self._unit == "posts" or (per_post and not self._unit) else "authors"
        averaged = [name for name in varying if name not in counted and unit == "authors"]
        if unit == "authors" and table.index.has_duplicates:
            if unclear := [name for name in varying if name in categories]:
                raise InputError(f"{unclear[0]} differs between an author's rows, so it needs --rows posts.")
            table = _row_per_author(table, averaged, summed=[WORDS] if WORDS in counted else [])
        table = _complete_rows(table, unit, values, problems)
        return table, unit if table.index.has_duplicates else "authors", averaged

    def _variables(self, values: RowValues) -> tuple[dict[str, np.ndarray], list[str]]:
        """Each one's value in every row, and the names of those that are categories."""
        terms, as_categories = _names_in(_ARITHMETIC.sub("", self.text)), _AS_CATEGORIES.findall(self.text)
        columns = {name: _variable(values, name, name in terms) for name in self.variables}
        categories = [name for name, cells in columns.items() if cells.dtype != float or name in as_categories]
        numeric = {name: values.averaged_over_copies(columns[name]) for name in columns if name not in categories}
        return columns | numeric, categories

    def _matrices(
        self, table: pd.DataFrame, provisional: np.ndarray, labels: Sequence[str]
    ) -> tuple[np.ndarray, np.ndarray, list[str], str]:
        from formulaic import model_matrix
        from formulaic.errors import FormulaicError

        def with_labels(given: np.ndarray) -> pd.DataFrame:
            indicators = {name: (given == name) * 1 for name in self.label_names}
            return table.reset_index(drop=True).assign(**indicators | {self.task: pd.Categorical(given, labels)})

        # An export's column may be called public_metrics.like_count, which Python would read as an attribute.
        text = _TOKEN.sub(
            lambda token: f"`{token[3]}`" if token[3] in self.variables and "." in token[3] else token[0], self.text
        )
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                spec = model_matrix(text, with_labels(provisional), context={}, na_action="ignore").model_spec
                versions = [spec.get_model_matrix(with_labels(np.full(len(table), label))) for label in labels]
                outcomes, terms = (
                    np.array([getattr(version, side) for version in versions], float) for side in ("lhs", "rhs")
                )
        except (FormulaicError, SyntaxError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"Cannot use the formula {self.text!r}: {str(error).splitlines()[0]} Its terms may be "
                f"{', '.join(labels)}, {POSTS}, {WORDS} and these columns, in backticks where a name has a space: "
                f"{listed(self._columns.headers)}."
            ) from None
        if outcomes.shape[2] != 1:
            raise InputError(
                f"The outcome must be one number for each row, but it has {outcomes.shape[2]} values or columns. "
                "For one value of a text, write \"I(topic == 'sport') ~ …\"."
            )
        return outcomes[:, :, 0], terms, list(spec.rhs.column_names), spec.lhs.column_names[0]


def _names_in(formula: str) -> list[str]:
    return list(filter(None, map("".join, _TOKEN.findall(formula))))


def _variable(values: RowValues, name: str, is_term: bool) -> np.ndarray:
    """Among texts only an empty cell is missing, since None may be a party and NA a region."""
    if name not in values.cells or looks_numeric(categories := pd.Series(values.texts(name).cat.categories)):
        return values.numbers(name)
    if is_term and len(categories) > _MOST_CATEGORIES:
        raise InputError(
            f"The column {name!r} has {len(categories):,} different texts, such as {categories.iloc[0]!r:.40}, "
            "which would each be a term. Add a column with fewer values, or with numbers."
        )
    return categories.astype(object).mask(categories == "").to_numpy()[values.texts(name).cat.codes]


def _own_posts(values: RowValues, columns: dict[str, np.ndarray], categories: list[str]) -> pd.DataFrame:
    """Indexed by author. A post that is listed once per topic counts in each topic, but never twice in one."""
    table, originals = pd.DataFrame(columns, range(len(values.authors))), values.counts["original"]
    is_kept = (originals >= 0) & ~pd.concat([originals, table[categories]], axis=1, ignore_index=True).duplicated()
    return table[is_kept].set_axis(values.authors[is_kept])


def _row_per_author(table: pd.DataFrame, averaged: list[str], summed: list[str]) -> pd.DataFrame:
    how = dict.fromkeys(table, "first") | dict.fromkeys(averaged, "mean") | dict.fromkeys(summed, "sum")
    return table.groupby(level=0).agg(how) if how else table[~table.index.duplicated()]


def _complete_rows(table: pd.DataFrame, unit: Unit, values: RowValues, problems: Problems) -> pd.DataFrame:
    """Those with an empty cell are counted as left out."""
    for name in table:
        kind = f"{'Rows' if unit == 'posts' else 'Authors'} left out of the regression because {name} is empty"
        values.note(kind, table.index[table[name].isna()].to_numpy(), problems)
    if not len(complete := table.dropna()):
        raise InputError(f"No row has a value for all of {', '.join(table)}.")
    return complete


def _refuse_redundant_terms(terms: np.ndarray, names: Sequence[str]) -> None:
    flat = terms.reshape(-1, len(names))
    scaled = flat / np.maximum(np.linalg.norm(flat, axis=0), 1e-300)
    # Each entry of the diagonal is what a term has beyond those before it.
    beyond = np.abs(np.diag(np.linalg.qr(scaled, mode="r")))
    if len(beyond) < len(names):
        raise InputError("There are too few rows for so many terms.")
    if (is_redundant := beyond < 1e-7).any():
        raise InputError(
            f"The term {names[int(is_redundant.argmax())]} is constant, or follows from the others. Drop it."
        )
