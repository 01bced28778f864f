"""What is learned: the views, their fusion and the saved model. Nothing here knows of Ray."""

from typing import TYPE_CHECKING, Any

from gp_models.core.author import Author
from gp_models.errors import InputError

if TYPE_CHECKING:
    from gp_models.profiler import Profiler
    from gp_models.system.files import PathLike

__version__ = "0.1.0"
__all__ = ["Author", "InputError", "create", "load"]


def create(name: str, *, seed: int = 0, **settings: Any) -> Any:
    """An unfitted scikit-learn estimator of the named model's text view. A sample is a text or a list of posts."""
    from gp_models.recipe import Recipe

    return Recipe.configure(name, settings).estimator(seed)


def load(run: "PathLike", *, weights: "PathLike | None" = None) -> "Profiler":
    """The model saved in a run folder. `weights` is a folder of pretrained weights, as with `--weights`."""
    from gp_models.saving.model_folder import load_profiler

    return load_profiler(run, weights)
