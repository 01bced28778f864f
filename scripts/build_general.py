"""Rebuilds the built-in model `general` from the corpora in `GP_DATA`: `python -m scripts.build_general`."""

import argparse
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import pipelines
from gp_models.core.author import Author
from gp_models.core.task import Task
from gp_models.estimates.likeness import WordProfile
from gp_models.estimates.training_summary import TrainingSummary
from gp_models.general import FOLDER
from gp_models.general.seen import SKETCH_FILE, Sketch
from gp_models.per_language import PerLanguageModel
from gp_models.pretrained.photos import PhotoSettings
from gp_models.profiler import Profiler
from gp_models.recipe import Recipe
from gp_models.saving.model_folder import profiler_files
from gp_models.stacking.stack import Stack
from gp_models.system.cores import one_blas_thread
from gp_models.system.layout import MODELS
from gp_models.training.duplicates import ItemIndex, Items, find_main_accounts
from gp_models.training.stored_authors import StoredAuthors
from scripts.general.card import Row, by_genre, by_length, card
from scripts.general.fitting import fit_head
from scripts.general.settings import FEWEST_AUTHORS, LANGUAGES, SEED, STOP_WORDS, Language
from scripts.general.texts import CLASSES, Texts
from scripts.general.transfer import Transfer


def read_sources(data: Path) -> dict[str, list[Author]]:
    return {
        source.name: list(pipelines.read_corpus(data / source.path, lang=language.code))
        for language in LANGUAGES
        for source in language.sources
    }


def general_files(
    languages: Sequence[Language], by_source: Mapping[str, Sequence[Author]]
) -> Iterator[tuple[str, bytes]]:
    """Names within the model's folder, with their contents."""
    features = "+".join(dict.fromkeys(block.features for language in languages for block in language.blocks))
    recipe = Recipe.configure("ngram", {"features": features, "min_authors": FEWEST_AUTHORS})
    by_source = {name: _without_duplicates(authors) for name, authors in by_source.items()}
    models, summaries, genres, lengths = {}, {}, list[Row](), list[Row]()
    for language in languages:
        transfer = Transfer.of(Texts.of(language, by_source, recipe), recipe)
        models[language.code], summaries[language.code] = _model(transfer, recipe), _summary(transfer)
        genres += by_genre(transfer)
        lengths += by_length(transfer)
    yield from profiler_files(Profiler(recipe, Task(), models, summaries, PhotoSettings.default(has_gpu=False), SEED))
    yield f"{MODELS}/README.md", card(genres, lengths).encode()
    everyone = [author for authors in by_source.values() for author in authors]
    yield SKETCH_FILE.name, Sketch.of(everyone, STOP_WORDS).dump()


def _without_duplicates(authors: Sequence[Author]) -> list[Author]:
    """Some blogs appear under several ids, and would count as several users of their terms."""
    has_text = np.array([author.has_text for author in authors])
    main_accounts = find_main_accounts([ItemIndex(Items.of_posts(authors), "posts")], has_text)
    return [authors[row] for row in np.unique(main_accounts) if has_text[row]]


def _model(transfer: Transfer, recipe: Recipe) -> PerLanguageModel:
    texts = transfer.texts
    head = fit_head(texts, np.ones(len(texts.authors), bool), recipe)
    prior = np.full(len(CLASSES), 1 / len(CLASSES))
    stack = Stack(CLASSES, prior, texts.scripts, transfer.calibration(np.unique(texts.corpora)), fusion=None)
    return PerLanguageModel(recipe, texts.language.code, [{recipe.text_views[0].name: head}], {}, stack)


def _summary(transfer: Transfer) -> TrainingSummary:
    texts = transfer.texts
    authors = StoredAuthors(texts.authors[: texts.is_whole.sum()])
    words = WordProfile.fit(authors, texts.targets[texts.is_whole], len(CLASSES), SEED)
    # These are random draws, so 16 bits are precise enough.
    return TrainingSummary(transfer.reference(), replace(words, errors=words.errors.astype(np.float16)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=FOLDER, help="another folder than the package's")
    output = parser.parse_args().output
    if "GP_DATA" not in os.environ:
        parser.error("Set GP_DATA to the folder that holds the corpora. See docs/general.md.")
    with one_blas_thread():
        files = dict(general_files(LANGUAGES, read_sources(Path(os.environ["GP_DATA"]))))
    for name, content in files.items():
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (output / name).write_bytes(content)
        print(f"{len(content):>9,} bytes  {output / name}")


if __name__ == "__main__":
    main()
