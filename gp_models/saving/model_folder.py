"""The saved model: `models/profiler.json`, and each language's heads and stack as safetensors files."""

import hashlib
import json
import platform
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from typing import Any

from upath import UPath

from gp_models.core.task import Task
from gp_models.errors import InputError
from gp_models.per_language import PerLanguageModel
from gp_models.pretrained.photos import PhotoSettings
from gp_models.profiler import Profiler
from gp_models.recipe import Recipe
from gp_models.saving.migration import SETTINGS_SINCE_FORMAT_2, from_format_2
from gp_models.saving.serialization import dump, parse
from gp_models.system.files import PathLike, reachable, safe_name
from gp_models.system.layout import MANIFEST, MODELS, MODELS_SET_ASIDE
from gp_models.version import __version__
from gp_models.view import Head

FORMAT = 3
_LIBRARIES = ("numba", "numpy", "scikit-learn", "timm", "tokenizers", "torch")


def profiler_files(profiler: Profiler) -> Iterator[tuple[str, bytes]]:
    """Names within a run folder, with their contents. The manifest comes last: nothing loads without it."""
    languages: dict[str, Any] = {}
    for lang, model in profiler.languages.items():
        files: dict[str, Any] = {f"head-{number}": _states(heads) for number, heads in enumerate(model.text_heads, 1)}
        training = profiler.training[lang]
        files["stack"] = {"stack": model.stack, "other_heads": _states(model.other_heads), "training": training}
        views = [*model.text_heads[0], *model.other_heads]
        languages[lang] = {"classes": model.stack.classes.tolist(), "views": views, "files": {}}
        for name, value in files.items():
            content = dump(value, compress=True)
            languages[lang]["files"][name] = hashlib.sha256(content).hexdigest()
            yield f"{MODELS}/{safe_name(lang)}/{name}.safetensors", content
    manifest = {
        "format": FORMAT,
        "model": profiler.recipe.name,
        "task": profiler.task.name,
        "settings": profiler.recipe.settings,
        "photos": asdict(profiler.photo_settings),
        "seed": profiler.seed,
        "versions": {"gender-profiler": __version__, "python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
        "languages": languages,
    }
    manifest["checksum"] = _checksum(manifest)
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
        if manifest["format"] <= FORMAT:
            return _load(folder, manifest, root, weights)
    except (ValueError, LookupError, TypeError, AttributeError, FileNotFoundError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        raise InputError(f"The model in {root} is damaged ({cause}). Copy or train it again.") from error
    raise InputError(f"The model in {root} has the newer format {manifest['format']}. Upgrade gender-profiler.")


def _load(folder: UPath, manifest: dict[str, Any], root: UPath, weights: PathLike | None) -> Profiler:
    is_format_2 = manifest["format"] == 2
    if not is_format_2 and manifest.pop("checksum", None) != _checksum(manifest):
        raise ValueError(f"{MANIFEST} was edited, and does not match its checksum")
    if is_format_2:
        manifest["settings"] |= SETTINGS_SINCE_FORMAT_2
    recipe, seed = Recipe.configure(manifest["model"], manifest["settings"]), manifest["seed"]
    # Today's default for a missing setting may not be the one that the model was trained with.
    if missing := sorted(recipe.settings.keys() - manifest["settings"].keys()):
        raise ValueError(f"it lacks the settings {', '.join(missing)}")

    def restored(states: Mapping[str, Any]) -> dict[str, Head]:
        return {name: recipe.view(name).head(seed).restore(state) for name, state in states.items()}

    languages, training = {}, {}
    for lang, entry in manifest["languages"].items():
        read = partial(_read, folder / safe_name(lang))
        if is_format_2:
            heads, rest = from_format_2(entry, recipe, read)
        else:
            files = {name: read(name, checksum) for name, checksum in entry["files"].items()}
            rest, heads = files.pop("stack"), list(files.values())
        text_heads, other_heads = list(map(restored, heads)), restored(rest["other_heads"])
        languages[lang] = PerLanguageModel(recipe, lang, text_heads, other_heads, rest["stack"])
        training[lang] = rest["training"]
    task, photo_settings = Task() if is_format_2 else Task(manifest["task"]), PhotoSettings(**manifest["photos"])
    return Profiler(recipe, task, languages, training, photo_settings, seed, root, folder, weights)


def _states(heads: Mapping[str, Head]) -> dict[str, Any]:
    return {view: head.state() for view, head in heads.items()}


def _read(folder: UPath, name: str, checksum: str) -> Any:
    content = (folder / f"{name}.safetensors").read_bytes()
    if hashlib.sha256(content).hexdigest() != checksum:
        raise ValueError(f"{folder.name}/{name}.safetensors does not match its checksum")
    return parse(content)


def _checksum(manifest: Mapping[str, Any]) -> str:
    """Of its values, so that other line ends or indents do not count as an edit."""
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
