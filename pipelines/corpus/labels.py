"""Labels in a table of their own."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, filterfalse

import pyarrow.compute as pc
from upath import UPath

from gp_models.core.author import Author
from gp_models.core.label_spelling import FEMALE, MALE, as_answer, parse_labels
from gp_models.core.task import Task
from gp_models.errors import InputError
from gp_models.system.files import PathLike, reachable
from pipelines.corpus.base import Corpus, Problems
from pipelines.corpus.formats import TableFile
from pipelines.corpus.formats.frames import DataFrame, read_frame
from pipelines.corpus.formats.table import Table, as_list, is_filled, matches
from pipelines.corpus.label_map import READ_AS_NO_LABEL, ambiguity, parse_label_map
from pipelines.corpus.layouts.columns import column_named
from pipelines.corpus.options import TableOptions
from pipelines.corpus.pan import parse_truth
from pipelines.corpus.rows.label_column import LabelColumn
from pipelines.corpus.rows.numbering import FirstValues, Numbering, author_ids
from pipelines.corpus.rows.roles import batches_with_roles
from pipelines.corpus.text_files import WrongEncoding, text_lines
from pipelines.reporter import plural

LabelSource = PathLike | DataFrame
# Where `sample` writes each row's place in the draw and its design, and how the columns of coders' answers start.
ORDER_COLUMN, DESIGN_COLUMN, CODER_PREFIX = "draw_order", "draw_design", "coder_"
UNKNOWN = "unknown"
_BLANK_AS_WRITTEN = r"^(NA|\.|nan|NaN|<NA>)$"
# Columns by which a table of predictions is known, besides its probabilities.
_PREDICTION_COLUMNS = ("gender_text", "gender_photos", "faces", "in_training", "searched")


@dataclass(frozen=True)
class Labels:
    """`by_author` follows the file's rows, and has None for an author who was left blank or coded unknown.

    `unknown` has the latter, and `unknown_values` what their cells say. `order` has the whole numbers in the column
    `draw_order`, if there is one, and `designs` the filled cells of `draw_design`. `by_coder` has each coder's answers.
    """

    source: str
    by_author: dict[str, str | None]
    unknown: set[str] = field(default_factory=set)
    order: dict[str, int] | None = None
    task: Task = field(default_factory=Task)
    unknown_values: Sequence[str] = ()
    designs: dict[str, str] = field(default_factory=dict)
    by_coder: dict[str, dict[str, str]] = field(default_factory=dict)

    def is_filled(self, author_id: str) -> bool:
        return bool(self.by_author[author_id]) or author_id in self.unknown

    def final(self) -> dict[str, str]:
        """The label that counts, or `unknown`, for each author who has one."""
        filled = filter(self.is_filled, self.by_author)
        return {author_id: self.by_author[author_id] or UNKNOWN for author_id in filled}

    def coders(self) -> list[str]:
        """Those who have answered."""
        return [coder for coder, answers in self.by_coder.items() if answers]

    def answers_for(self, author_id: str) -> dict[str, str]:
        """By coder."""
        return {coder: answers[author_id] for coder, answers in self.by_coder.items() if author_id in answers}

    def note_unknown_values(self, problems: Problems) -> None:
        for value in self.unknown_values:
            problems.add(READ_AS_NO_LABEL, value)

    def key(self, author_id: str) -> str | None:
        """How the file spells this id, if it has it.

        An apostrophe in front keeps an id as text in a spreadsheet. A table's 101.0 was read as 101.
        """
        spellings = author_id, f"'{author_id}", author_id.removesuffix(".0")
        return next((key for key in spellings[: 3 if author_id[:1].isdigit() else 2] if key in self.by_author), None)


def agreed_answer(answers: Mapping[str, str]) -> str | None:
    """What these coders all answered, or None."""
    distinct = set(answers.values())
    return distinct.pop() if len(distinct) == 1 else None


def read_labels(source: LabelSource, options: TableOptions, allow_ambiguous: bool = False) -> Labels:
    """A table with an author and a label column, or a PAN truth file."""
    # The other options are about the corpus.
    options = TableOptions(
        author_column=options.author_column,
        label_column=options.label_column,
        label_map=options.label_map,
        encoding=options.encoding,
        no_profile=True,
        is_of_labels=True,
    )
    if isinstance(source, DataFrame):
        labels = read_label_table(read_frame(source, "the DataFrame of labels"), options)
    elif not (path := reachable(source)).is_file():
        raise InputError(f"There is no file {path}. --labels takes a table with the columns author and gender.")
    else:
        try:
            # --encoding is there for the corpus, while `sample` writes UTF-8.
            labels = _read_label_file(path, replace(options, encoding=None))
        except WrongEncoding:
            labels = _read_label_file(path, options)
    if not any(labels.by_author.values()):
        raise InputError(f"{labels.source} has no labels: every author is blank or unknown. Fill in their labels.")
    message = ambiguity(filter(labels.task.is_ambiguous, labels.by_author.values()), labels.source)
    if message and not allow_ambiguous:
        raise InputError(message)
    return labels


def _read_label_file(path: UPath, options: TableOptions) -> Labels:
    if path.suffix.lower() == ".txt" and ":::" in next(text_lines(path, options.encoding), ""):
        truth = parse_truth(path, options.label_map)
        unknown = {author_id: line.unknown_value for author_id, line in truth.items() if line.unknown_value}
        by_author = {author_id: line.label for author_id, line in truth.items()}
        return Labels(str(path), by_author, set(unknown), unknown_values=list(unknown.values()))
    return read_label_table(TableFile(path, options)(Problems()), options)


def read_label_table(table: Table, options: TableOptions) -> Labels:
    # A table of labels is small, and any row of JSON may bring a column.
    batches = list(table.batches())
    headers = list(dict.fromkeys(header for batch in batches for header in batch.headers))
    _refuse_predictions(table.source, headers, options.label_column, (FEMALE, MALE))
    if options.author_column and not column_named(headers, options.author_column):
        # --author-column is there for the corpus, and this table may call it otherwise.
        options = replace(options, author_column=None)
    authors, column, table = Numbering(), LabelColumn(options), replace(table, batches=batches.__iter__)
    order_header, design_header = (column_named(headers, name) or name for name in (ORDER_COLUMN, DESIGN_COLUMN))
    coder_headers = [header for header in headers if header.lower().startswith(CODER_PREFIX)]
    others = {header: FirstValues() for header in (order_header, design_header, *coder_headers)}
    for batch, roles in batches_with_roles(table, options, ["author", "label"], headers if table.is_json else ()):
        numbers = authors.of(author_ids(batch, roles.columns["author"], table.source))
        cells = batch.first_filled(roles.columns["label"])
        if (is_nobodys := (numbers < 0) & is_filled(cells)).any():
            line = batch.lines[int(is_nobodys.argmax())]
            raise InputError(f"Line {line} of {table.source} has a label but no author. Fill in that cell.")
        if order_header in headers:
            # R, Stata and pandas write this into the rows of a sample that nobody has reached.
            cells = pc.if_else(matches(cells, _BLANK_AS_WRITTEN), "", cells)
        column.add(numbers, cells, batch, table.source)
        for header, values in others.items():
            values.add(numbers, partial(batch.column, header))

    ids, order = authors.texts, {}
    by_author = dict(zip(ids, column.by_author(ids), strict=True))
    # A model of other labels names its probabilities after those.
    _refuse_predictions(table.source, headers, options.label_column, set(filter(None, by_author.values())))
    filled = {
        header: {
            author_id: cell
            for author_id, cell in zip(ids, as_list(values.by_author(len(ids))), strict=True)
            if cell and not re.match(_BLANK_AS_WRITTEN, cell)
        }
        for header, values in others.items()
    }
    for author_id, cell in filled[order_header].items():
        # A spreadsheet may write a whole number as 1.0 or 1E+00.
        with suppress(ValueError):
            if (place := float(cell)).is_integer():
                order[author_id] = int(place)
    unknown = {author_id for author_id in compress(ids, column.is_filled(len(ids))) if not by_author[author_id]}
    by_coder = {header[len(CODER_PREFIX) :]: _answers(filled[header], options) for header in coder_headers}
    places = order if order_header in headers else None
    labels = Labels(
        table.source, by_author, unknown, places, column.task, column.unknown_values, filled[design_header], by_coder
    )
    return _with_agreed_answers(labels) if by_coder else labels


def _with_agreed_answers(labels: Labels) -> Labels:
    """A blank label follows from the coders' columns, as long as those agree."""
    by_author, unknown = dict(labels.by_author), set(labels.unknown)
    for author_id in filterfalse(labels.is_filled, labels.by_author):
        answer = agreed_answer(labels.answers_for(author_id))
        if answer == UNKNOWN:
            unknown.add(author_id)
        else:
            by_author[author_id] = answer
    return replace(labels, by_author=by_author, unknown=unknown)


def _answers(cells: dict[str, str], options: TableOptions) -> dict[str, str]:
    """One coder's labels. "Cannot tell" is an answer on which coders may agree."""
    meanings = parse_labels(cells.values(), parse_label_map(options.label_map))
    return {author_id: as_answer(meanings[cell] or UNKNOWN) for author_id, cell in cells.items()}


def _refuse_predictions(source: str, headers: Sequence[str], label_column: str | None, labels: Iterable[str]) -> None:
    """A model's guesses, taken for labels, would make it look perfect."""
    # The columns of a model's answers are named after its task.
    tasks = {"gender", *(header.removesuffix("_photos") for header in headers if header.endswith("_photos"))}
    answer_columns = [name for task in tasks for name in Task(task).columns.values()]
    if label_column and not any(column_named([label_column], name) for name in answer_columns):
        return
    telltale_columns = [header for name in _PREDICTION_COLUMNS if (header := column_named(headers, name))]
    telltale_columns += [header for label in labels for header in headers if header.lower() == f"p_{label}"]
    truth = column_named(headers, "truth")
    if truth and column_named(headers, "gender"):
        telltale_columns.append(truth)
    if telltale_columns:
        fix = (
            f"For the labels beside them, pass --label-column {truth}."
            if truth
            else "Label a `gender-profiler sample`, or name a column of your own labels with --label-column."
        )
        raise InputError(
            f"{source} is a table of predictions, going by its column {telltale_columns[0]!r}. "
            f"A model's guesses cannot serve as --labels. {fix}"
        )


def with_labels(corpus: Corpus, labels: Labels) -> Corpus:
    def read() -> Iterator[Author]:
        unclaimed = dict(labels.by_author)
        for author in corpus:
            key = labels.key(author.id)
            unclaimed.pop(key or "", None)
            label = labels.by_author[key] if key else None
            # The corpus's labels are dropped if the file's are for another task.
            earlier = author.label if corpus.task == labels.task else None
            if label and earlier and label != earlier and not any(map(labels.task.is_ambiguous, (label, earlier))):
                raise InputError(
                    f"Author {author.id} is labelled {earlier} in {corpus.source}, but {label} in "
                    f"{labels.source}. Give each author one label."
                )
            yield replace(author, label=label or earlier)
        if len(unclaimed) == len(labels.by_author):
            raise unmatched(labels, list(unclaimed), corpus)
        for author_id in unclaimed:
            corpus.problem_log.add("Labels left out because no author has their id", author_id)

    labels.note_unknown_values(corpus.problem_log)
    return replace(corpus, read=read, label_file=labels.source, task=labels.task)


def unmatched(labels: Labels, ids: list[str], corpus: Corpus) -> InputError:
    return InputError(
        f"{labels.source} labels {plural(len(ids), 'author')} whom {corpus.source} lacks, "
        f"such as {', '.join(ids[:3])}. "
        "Check that both spell the ids alike: a spreadsheet drops leading zeros unless the column is text."
    )
