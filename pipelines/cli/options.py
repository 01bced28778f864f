"""The commands' arguments, and the sets of options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from gp_models.core.author import FEMALE
from gp_models.errors import InputError
from gp_models.registry import model_names

CorpusPath = Annotated[
    str, Argument(metavar="CORPUS", help="A table, a folder or a quoted pattern, local or on s3://.")
]
RunPath = Annotated[str, Argument(metavar="RUN", help="The folder that `train` or `tune` wrote, or general.")]
RunOutput = Annotated[str, Option("--output", "-o", metavar="RUN", help="The folder for models and results.")]
TableOutput = Annotated[str, Option("--output", "-o", metavar="OUT", help="A .csv, .xlsx, .jsonl or .parquet file.")]
Model = Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(model_names())}, or several joined by +.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Seed = Annotated[int, Option(help="Decides the folds and every random start.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace another run, or your files of the same names.")]
By = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN",
        help="Also give the results for each value of this column. Repeat it to cross columns. "
        "date:month bins dates, as do :day, :week and :year.",
    ),
]
Weight = Annotated[
    str | None,
    Option(metavar="COLUMN", help="For shares of posts, words or a column such as likes, and not of authors."),
]
ScoreColumn = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Someone else's guess at each author, as one more predictor.")
]
ResultsFolder = Annotated[
    str | None, Option("--output", "-o", metavar="FOLDER", help="For a page of results, its tables and its methods.")
]
MinConfidence = Annotated[float, Option(metavar="P", help="Leave an answer undetermined below this probability.")]
OptionValues = dict[str, Any]


def _text(metavar: str, about: str) -> Any:
    return Option(metavar=metavar, help=about)


def corpus_options(
    lang: Annotated[str | None, _text("CODE", "Pick one language, or name that of a corpus that does not.")] = None,
    photos: Annotated[str | None, _text("FOLDER", "Photos, in a subfolder per author.")] = None,
    no_photos: Annotated[bool, Option("--no-photos", help="Use the text alone.")] = False,
    author_column: Annotated[str | None, _text("NAME", "The table's column of author ids.")] = None,
    text_column: Annotated[list[str] | None, _text("NAME", "The table's column of posts. Repeat it for more.")] = None,
    name_column: Annotated[str | None, _text("NAME", "The table's column of names or handles.")] = None,
    bio_column: Annotated[str | None, _text("NAME", "The table's column of bios.")] = None,
    no_profile: Annotated[bool, Option("--no-profile", help="Leave names and bios out.")] = False,
    keep_reposts: Annotated[bool, Option("--keep-reposts", help="Read reposts as the author's own posts.")] = False,
    layout: Annotated[str | None, _text("NAME_OR_FILE", "The kind of export, if it is not recognised.")] = None,
    label_column: Annotated[str | None, _text("NAME", "The table's column of labels.")] = None,
    labels: Annotated[str | None, _text("FILE", "A table of authors and their labels.")] = None,
    label_map: Annotated[
        list[str] | None, _text("OLD=NEW,…", "Recode labels, such as M=female,V=male,9= where 9 is no label.")
    ] = None,
    encoding: Annotated[str | None, _text("NAME", "The table's encoding, if it is not UTF-8.")] = None,
    sheet: Annotated[str | None, _text("NAME", "The workbook's sheet, if several hold posts.")] = None,
) -> OptionValues:
    return locals() | {"label_map": ",".join(label_map) if label_map else None}


def photo_options(
    detector: Annotated[str | None, _text("NAME", "retinaface (default on a GPU), yunet or haar.")] = None,
    weights: Annotated[str | None, _text("FOLDER", "Pretrained weights, instead of downloads. Or GP_WEIGHTS.")] = None,
) -> OptionValues:
    return locals()


def cluster_options(
    address: Annotated[str | None, _text("ADDRESS", "Join a running Ray cluster: auto, or HEAD:PORT.")] = None,
    workers: Annotated[int | None, Option(help="Parallel workers in each stage. Default: all that fit.")] = None,
    gpus_per_worker: Annotated[float | None, Option(help="Each worker's share of a GPU, or 0 for none.")] = None,
) -> OptionValues:
    return locals()


def training_options(
    folds: Annotated[int, Option(help="The number of cross-validation folds.")] = 10,
    seed: Seed = 0,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a model setting.")] = None,
    vectors: Annotated[str | None, _text("FILE", "fastText vectors. {lang} stands for the language.")] = None,
    by: By = None,
    overwrite: Overwrite = False,
) -> OptionValues:
    parsed = dict(map(_parse_setting, settings or []))
    return {"folds": folds, "seed": seed, "settings": parsed, "vectors": vectors, "by": by, "overwrite": overwrite}


def regression_options(
    family: Annotated[str, _text("linear|logistic", "The kind of regression.")] = "linear",
    rows: Annotated[
        str | None, _text("authors|posts", "Default: posts, if a variable differs between an author's rows.")
    ] = None,
) -> OptionValues:
    return locals()


def split_sample_options(reading: OptionValues) -> tuple[OptionValues, OptionValues]:
    """Those for the corpus, and those for the sample that --labels names, whose labels must not join the corpus."""
    sampled = {name: reading[name] for name in ("labels", "author_column", "label_column", "label_map", "encoding")}
    return reading | ({"labels": None, "label_column": None} if reading["labels"] else {}), sampled


def _parse_setting(assignment: str) -> tuple[str, str | None]:
    key, equals, value = map(str.strip, assignment.partition("="))
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as --set dropout=0.3, not {assignment!r}.")
    return key.replace("-", "_"), None if value.lower() in ("none", "null") else value


def parse_prior(text: str | None) -> dict[str, float] | None:
    """`female=0.3,male=0.7`, or `0.3` for the share of women."""
    if text is None:
        return None
    parts = [part.rpartition("=") for part in text.split(",")]
    try:
        shares = {label.strip() or FEMALE: float(share) for label, _, share in parts}
    except ValueError:
        shares = {}
    if len(shares) < len(parts):
        raise InputError(f"--prior takes each label's share, such as female=0.3,male=0.7, not {text!r}.")
    return shares


def with_options(**option_sets: Callable[..., OptionValues]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of each set, and pass it their values as one dict under the set's name."""
    signatures = {name: inspect.signature(options).parameters for name, options in option_sets.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def extended(**values: Any) -> None:
            for name, parameters in signatures.items():
                values[name] = option_sets[name](**{key: values.pop(key) for key in parameters})
            command(**values)

        options = [option for name, option in inspect.signature(command).parameters.items() if name not in option_sets]
        options += [option for parameters in signatures.values() for option in parameters.values()]
        extended.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
        extended.__annotations__ = {option.name: option.annotation for option in options}
        return extended

    return decorate
