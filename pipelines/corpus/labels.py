"""Labels in a file of their own."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from upath import UPath

from gp_models.core.author import Author
from gp_models.core.label_spelling import FEMALE, MALE
from gp_models.core.task import Task
from gp_models.errors import InputError
from gp_models.system.files import PathLike, reachable
from pipelines.corpus.base import Corpus, Problems
from pipelines.corpus.columns import column_named, find_columns, has_column
from pipelines.corpus.label_column import LabelColumn, ambiguity
from pipelines.corpus.pan import parse_truth
from pipelines.corpus.tables.reader import open_table, rows_by_author
from pipelines.corpus.tables.rows import TableOptions, cell_text
from pipelines.corpus.text_files import WrongEncoding, open_lines
from pipelines.reporter import plural

# Where `sample` writes each row's place in the draw.
ORDER_COLUMN = "draw_order"
# Columns by which a table of predictions is known, besides its probabilities.
_PREDICTION_COLUMNS = ("gender_text", "gender_photos", "faces", "in_training", "searched")


@dataclass(frozen=True)
class Labels:
    """`by_author` follows the file's rows, and has None for an author who was left blank or coded unknown.

    `unknown` has the latter. `order` has the whole numbers in the column `draw_order`, if there is one.
    """

    source: str
    by_author: dict[str, str | None]
    unknown: set[str] = field(default_factory=set)
    order: dict[str, int] | None = None
    task: Task = field(default_factory=Task)

    def key(self, author_id: str) -> str | None:
        """How the file spells this id, if it has it. An apostrophe in front keeps an id as text in a spreadsheet."""
        return next((spelled for spelled in (author_id, f"'{author_id}") if spelled in self.by_author), None)


def read_labels(file: PathLike, options: TableOptions, allow_ambiguous: bool = False) -> Labels:
    """A table with an author and a label column, or a PAN truth file."""
    path = reachable(file)
    if not path.is_file():
        raise InputError(f"There is no file {path}. --labels takes a table of authors and their labels.")
    try:
        # --encoding is there for the corpus, while `sample` writes UTF-8.
        labels = _read_labels(path, replace(options, encoding=None))
    except WrongEncoding:
        labels = _read_labels(path, options)
    if not any(labels.by_author.values()):
        raise InputError(f"{path} has no labels: every author is blank or unknown. Fill in their labels.")
    message = ambiguity(filter(labels.task.is_ambiguous, labels.by_author.values()), labels.source)
    if message and not allow_ambiguous:
        raise InputError(message)
    return labels


def _read_labels(path: UPath, options: TableOptions) -> Labels:
    if path.suffix.lower() == ".txt":
        with open_lines(path, options.encoding) as lines:
            if ":::" in next(lines, ""):
                truth = parse_truth(path, options.label_map)
                unknown = {author_id for author_id, line in truth.items() if line.is_unknown}
                return Labels(str(path), {author_id: line.label for author_id, line in truth.items()}, unknown)
    return _read_label_table(path, options)


def _read_label_table(path: UPath, options: TableOptions) -> Labels:
    table = open_table(path, replace(options, text_column=None, sheet=None))
    _refuse_predictions(path, table.headers, options.label_column, (FEMALE, MALE))
    # --author-column is there for the corpus, and this file may call it otherwise.
    named = options.author_column if has_column(table.headers, "author", options.author_column) else None
    wanted = {"author": named, "label": options.label_column}
    columns = find_columns(table.headers, wanted, list(wanted), str(path), Problems())
    label_column = LabelColumn(str(path), options.label_map, options.label_column)
    order_header = column_named(table.headers, ORDER_COLUMN)
    by_author: dict[str, str | None] = {}
    order: dict[str, int] = {}
    for number, author_id, row in rows_by_author(table, columns["author"], path):
        by_author[author_id] = None
        label_column.add(author_id, cell_text(row, columns["label"]), number)
        # A spreadsheet may write a whole number as 1.0 or 1E+00.
        with suppress(ValueError):
            if (place := float(cell_text(row, order_header))).is_integer():
                order.setdefault(author_id, int(place))
    coded = label_column.by_author()
    # A model of other labels names its probabilities after those.
    _refuse_predictions(path, table.headers, options.label_column, set(filter(None, coded.values())))
    unknown = {author_id for author_id, label in coded.items() if not label}
    return Labels(str(path), by_author | coded, unknown, order if order_header else None, label_column.task)


def _refuse_predictions(path: UPath, headers: Sequence[str], label_column: str | None, labels: Iterable[str]) -> None:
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
            f"{path} is a table of predictions, going by its column {telltale_columns[0]!r}. "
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

    return replace(corpus, read=read, label_file=labels.source, task=labels.task)


def unmatched(labels: Labels, ids: list[str], corpus: Corpus) -> InputError:
    return InputError(
        f"{labels.source} labels {plural(len(ids), 'author')} whom {corpus.source} lacks, "
        f"such as {', '.join(ids[:3])}. "
        "Check that both spell the ids alike: a spreadsheet drops leading zeros unless the column is text."
    )
