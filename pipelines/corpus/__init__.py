"""Files -> authors, in three steps: a format gives columns, a layout says what they mean, and rows become authors."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gp_models.core.author import Author
from gp_models.core.label_spelling import parse_labels
from gp_models.core.task import Task
from gp_models.errors import InputError
from gp_models.system.files import PathLike, reachable
from pipelines.compute.options import ComputeOptions
from pipelines.corpus.base import Corpus, Problems, language_code
from pipelines.corpus.formats.frames import DataFrame, read_frame
from pipelines.corpus.label_map import LabelMap, parse_label_map
from pipelines.corpus.labels import LabelSource, read_labels, with_labels
from pipelines.corpus.options import TableOptions
from pipelines.corpus.pan import read_pan
from pipelines.corpus.photo_folders import with_photos
from pipelines.corpus.rows.tables import read_tables
from pipelines.corpus.sources import read_files

__all__ = ["Authors", "Corpus", "as_corpus", "read_corpus"]

Authors = Corpus | Iterable[Author] | PathLike | DataFrame


def read_corpus(
    path: PathLike | DataFrame,
    *,
    lang: str | None = None,
    photos: PathLike | None = None,
    no_photos: bool = False,
    layout: PathLike | None = None,
    author_column: str | None = None,
    text_column: str | Sequence[str] | None = None,
    label_column: str | None = None,
    name_column: str | None = None,
    bio_column: str | None = None,
    no_profile: bool = False,
    keep_reposts: bool = False,
    labels: LabelSource | None = None,
    label_map: LabelMap = None,
    encoding: str | None = None,
    sheet: str | None = None,
    address: str | None = None,
) -> Corpus:
    """Open a table, a DataFrame, a pattern of tables or a folder. docs/corpora.md explains the options.

    `lang` picks one language from a corpus that names languages, and names that of one that does not.
    `photos` is a folder with a subfolder per author. `labels` is a table of authors and their labels, and then it
    is that table which has the `label_column`. `label_map` recodes labels, as "M=female,V=male,9=" or a mapping.
    With the `address` of a Ray cluster, or inside a job on one, its workers read large tables.
    """
    lang = language_code(lang) if lang else None
    if photos and no_photos:
        raise InputError("--photos and --no-photos contradict each other. Drop one of them.")
    options = TableOptions(
        author_column=author_column,
        text_columns=[text_column] if isinstance(text_column, str) else list(dict.fromkeys(text_column or ())),
        label_column=label_column,
        name_column=name_column,
        bio_column=bio_column,
        layout=layout,
        encoding=encoding,
        sheet=sheet,
        label_map=parse_label_map(label_map),
        keep_reposts=keep_reposts,
        no_profile=no_profile,
    )
    given = None if labels is None else read_labels(labels, options, allow_ambiguous=True)
    options = replace(options, label_column=None, guess_labels=False) if given else options
    if isinstance(path, DataFrame):
        table = read_frame(path)
        corpus = read_tables(table.source, [lambda _: table], options)
    else:
        source = reachable(path)
        as_pan = read_pan(source, lang, options.label_map) if source.is_dir() else None
        labels_file, cluster = given.source if given else None, ComputeOptions(address=address)
        corpus = read_files(source, options, labels_file, cluster) if as_pan is None else as_pan
    if given:
        corpus = with_labels(corpus, given)
    if lang:
        corpus = corpus.in_language(lang)
    if no_photos:
        return corpus.without_photos()
    return with_photos(corpus, reachable(photos)) if photos else corpus


def as_corpus(authors: Authors) -> Corpus:
    """A corpus, from one, from its path or a DataFrame, or from authors made in code."""
    if isinstance(authors, Corpus):
        return authors
    if isinstance(authors, str | DataFrame) or not isinstance(authors, Iterable):
        return read_corpus(authors)
    held = list(authors)
    if not held or not all(isinstance(author, Author) for author in held):
        raise InputError("Expected a corpus from read_corpus, its path, a DataFrame, or one or more gp_models.Author.")
    labels = {author.label for author in held if author.label}
    meanings = parse_labels(labels, none_is_class=not Task.of("label", labels - {"none"}).is_gender)
    for row, author in enumerate(held):
        if author.label and meanings[author.label] != author.label:
            held[row] = replace(author, label=meanings[author.label])
    return Corpus("the given authors", held.__iter__, Problems(), any(author.photos for author in held))
