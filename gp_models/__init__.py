"""Everything that is learned: the views, the stack that combines them, and the saved model. None of it uses Ray."""

import os
from typing import TYPE_CHECKING, Any

from gp_models.core.author import Author
from gp_models.errors import InputError
from gp_models.version import __version__

if TYPE_CHECKING:
    from gp_models.estimator import TextClassifier
    from gp_models.profiler import Profiler
    from gp_models.system.files import PathLike

__all__ = ["Author", "InputError", "__version__", "create", "load"]


def create(name: str, *, seed: int = 0, **settings: Any) -> "TextClassifier":
    """The named model as an unfitted scikit-learn estimator. A sample is a text or a list of posts."""
    from gp_models.estimator import TextClassifier
    from gp_models.recipe import Recipe

    return TextClassifier(name, seed, **Recipe.configure(name, settings).settings)


def load(run: "PathLike", *, weights: "PathLike | None" = None) -> "Profiler":
    """The model saved in a run folder, or the built-in "general". `weights` is a folder with pretrained weights."""
    from gp_models.general.built_in import load_general
    from gp_models.registry import BUILT_IN_MODEL
    from gp_models.saving.model_folder import load_profiler

    # A folder of that name wins.
    is_built_in = str(run) == BUILT_IN_MODEL and not os.path.isdir(BUILT_IN_MODEL)
    return load_general(weights) if is_built_in else load_profiler(run, weights)
