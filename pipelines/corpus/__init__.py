"""Files -> authors."""

from collections.abc import Iterable
from dataclasses import replace

from gp_models.core.author import Author
from gp_models.core.label_spelling import parse_labels
from gp_models.errors import InputError
from gp_models.system.files import PathLike, reachable
from pipelines.corpus.base import Corpus, Problems, language_code
from pipelines.corpus.label_column import LabelMap, parse_label_map
from pipelines.corpus.labels import read_labels, with_labels
from pipelines.corpus.pan import read_pan
from pipelines.corpus.photo_folders import with_photos
from pipelines.corpus.tables.reader import read_table
from pipelines.corpus.tables.rows import TableOptions

__all__ = ["Authors", "Corpus", "as_corpus", "read_corpus"]

Authors = Corpus | Iterable[Author] | PathLike


def read_corpus(
    path: PathLike,
    *,
    lang: str | None = None,
    photos: PathLike | None = None,
    no_photos: bool = False,
    author_column: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    labels: PathLike | None = None,
    label_map: LabelMap = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Corpus:
    """Open a PAN folder or a table.

    `lang` picks one language from a corpus that names languages, and names that of one that does not.
    `photos` is a folder with a subfolder per author. `labels` is a table of authors and their labels, and then it
    is that table which has the `label_column`. `label_map` recodes labels, as "M=female,V=male,9=" or a mapping.
    """
    source = reachable(path)
    lang = language_code(lang) if lang else None
    if photos and no_photos:
        raise InputError("--photos and --no-photos contradict each other. Drop one of them.")
    options = TableOptions(author_column, text_column, label_column, encoding, sheet, parse_label_map(label_map))
    if source.is_dir():
        corpus = read_pan(source, lang, options.label_map)
    elif source.exists():
        corpus = read_table(source, replace(options, label_column=None) if labels else options, not labels)
    else:
        raise InputError(f"There is no file or folder {source}. CORPUS is a PAN folder or a table.")
    if labels:
        corpus = with_labels(corpus, read_labels(labels, options, allow_ambiguous=True))
    if lang:
        corpus = corpus.in_language(lang)
    if no_photos:
        return corpus.without_photos()
    return with_photos(corpus, reachable(photos)) if photos else corpus


def as_corpus(authors: Authors) -> Corpus:
    """A corpus, from one, from its path or from authors made in code."""
    if isinstance(authors, Corpus):
        return authors
    if isinstance(authors, str) or not isinstance(authors, Iterable):
        return read_corpus(authors)
    held = list(authors)
    if not held or not all(isinstance(author, Author) for author in held):
        raise InputError("Expected a corpus from read_corpus, its path, or one or more gp_models.Author.")
    meanings = parse_labels({author.label for author in held if author.label})
    for row, author in enumerate(held):
        if author.label and meanings[author.label] != author.label:
            held[row] = replace(author, label=meanings[author.label])
    return Corpus("the given authors", held.__iter__, Problems(), any(author.photos for author in held))
