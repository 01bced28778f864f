"""Photos kept as `FOLDER/<author>/<any name>`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from upath import UPath

from gp_models.core.author import Author
from gp_models.errors import InputError
from gp_models.system.files import files_under
from pipelines.corpus.base import Corpus, Problems, clean


def photos_by_author(folder: UPath, problems: Problems) -> dict[str, tuple[str, ...]]:
    photos = defaultdict(list)
    for file in files_under(folder):
        owner, *rest = file.parts[len(folder.parts) :]
        if rest:
            photos[clean(owner)].append(str(file))
        else:
            problems.add("Files left out because they lie in no author's photo folder", file.name)
    return {owner: tuple(files) for owner, files in photos.items()}


def with_photos(corpus: Corpus, folder: UPath) -> Corpus:
    """The corpus with this folder's photos in place of any of its own."""
    photos = photos_by_author(folder, corpus.problem_log) if folder.is_dir() else {}
    if not photos:
        raise InputError(f"There are no photos in {folder}. --photos takes a folder with a subfolder per author.")

    def read() -> Iterator[Author]:
        unclaimed = dict(photos)
        for author in corpus:
            unclaimed.pop(author.id, None)
            yield replace(author, photos=photos.get(author.id, ()))
        for owner in unclaimed:
            corpus.problem_log.add("Photo folders left out because no author has their name", owner)

    return replace(corpus, read=read, has_photos=True)
