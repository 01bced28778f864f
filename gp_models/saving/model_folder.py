"""The saved model: `models/profiler.json`, and each language's heads and second level as safetensors files."""

import hashlib
import json
import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
from upath import UPath

from gp_models import __version__
from gp_models.errors import InputError
from gp_models.language_model import LanguageModel
from gp_models.pretrained.photos import PhotoSettings
from gp_models.profiler import Profiler
from gp_models.recipe import Recipe
from gp_models.saving.serialization import dump, dump_head, load_head, parse
from gp_models.system.files import PathLike, reachable, safe_name
from gp_models.system.layout import MANIFEST, MODELS, MODELS_SET_ASIDE

# Format 1 lacks the second level.
FORMAT = 2
_LIBRARIES = ("numba", "numpy", "scikit-learn", "timm", "tokenizers", "torch")


def profiler_files(profiler: Profiler) -> Iterator[tuple[str, bytes]]:
    """Names within a run folder, with their contents. The manifest comes last: nothing loads without it."""
    languages = {}
    for lang, model in profiler.languages.items():
        hashes = []
        for index, head in enumerate(model.heads):
            content = dump_head(head)
            hashes.append(hashlib.sha256(content).hexdigest())
            yield f"{MODELS}/{_head_name(lang, index)}", content
        languages[lang] = {"classes": model.classes.tolist(), "prior": model.prior.tolist(), "heads": hashes}
        if model.level:
            content = dump(model.level)
            languages[lang]["second_level"] = hashlib.sha256(content).hexdigest()
            yield f"{MODELS}/{_level_name(lang)}", content
    manifest = {
        "format": FORMAT,
        "model": profiler.recipe.name,
        "settings": profiler.recipe.settings,
        "photos": asdict(profiler.photo_settings),
        "seed": profiler.seed,
        "versions": {"gender-profiler": __version__, "python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
        "languages": languages,
    }
    yield f"{MODELS}/{MANIFEST}", json.dumps(manifest, indent=2, ensure_ascii=False).encode()


def load_profiler(run: PathLike, weights: PathLike | None = None) -> Profiler:
    """Open a run folder, or its `models` folder."""
    root = reachable(run)
    places = root / MODELS, root, root / MODELS_SET_ASIDE
    folder = next((place for place in places if (place / MANIFEST).is_file()), None)
    if folder is None:
        raise InputError(f"There is no saved model in {root}. Name the folder of a finished `train` or `tune`.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(
                f"The model in {root} has format {manifest['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade gender-profiler."
            )
        recipe, seed = Recipe.configure(manifest["model"], manifest["settings"]), manifest["seed"]
        languages = {
            lang: _load_language(folder, lang, entry, recipe, seed) for lang, entry in manifest["languages"].items()
        }
        return Profiler(recipe, languages, PhotoSettings(**manifest["photos"]), seed, weights)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, FileNotFoundError, RecursionError) as error:
        raise InputError(
            f"The model in {root} is damaged ({type(error).__name__}: {error}). Copy or train it again."
        ) from error


def _load_language(folder: UPath, lang: str, entry: dict[str, Any], recipe: Recipe, seed: int) -> LanguageModel:
    def read(name: str, expected: str) -> bytes:
        content = (folder / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != expected:
            raise ValueError(f"{name} does not match its checksum")
        return content

    heads = [load_head(recipe.head(seed), read(_head_name(lang, at), own)) for at, own in enumerate(entry["heads"])]
    level = parse(read(_level_name(lang), entry["second_level"])) if "second_level" in entry else None
    return LanguageModel(heads, np.array(entry["classes"]), np.array(entry["prior"]), level)


def _level_name(lang: str) -> str:
    return f"{safe_name(lang)}/second-level.safetensors"


def _head_name(lang: str, index: int) -> str:
    return f"{safe_name(lang)}/head-{index + 1}.safetensors"
