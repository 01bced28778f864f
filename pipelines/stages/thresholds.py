"""The kind of fusion and the rule's thresholds, searched on stored scores: nothing is retrained."""

from collections.abc import Mapping, Sequence
from typing import Any

from gp_models.training.out_of_fold import OutOfFold
from pipelines.stages.search_space import SearchSpace, distributions

_TRIALS = 120


def search_thresholds(space: SearchSpace, parts: Sequence[OutOfFold], seed: int) -> dict[str, Any]:
    """The choice that gets most authors right. On a tie the model's own wins, if the space allows it."""
    defaults = space.defaults_in(space.thresholds)
    if not space.thresholds or not any(part.evidence.faces.photos.any() for part in parts):
        # Without photos all choices score the same, and an arbitrary one would then be applied to later photos.
        return {}

    import optuna

    def correct(choice: Mapping[str, Any]) -> int:
        recipe = space.recipe(choice)
        return sum(int((part.answers(recipe).combined == part.data.split.labels).sum()) for part in parts)

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    if defaults:
        study.enqueue_trial(defaults)
    for _ in range(_TRIALS):
        trial = study.ask(distributions(space.thresholds))
        study.tell(trial, correct(trial.params))
    best = max(study.trials, key=lambda trial: trial.value or 0).params
    if "fusion" in best and defaults and not any(part.other_data for part in parts):
        # Both kinds fell back on the rule here, while all the authors may be enough to learn from.
        best["fusion"] = defaults["fusion"]
    return best
