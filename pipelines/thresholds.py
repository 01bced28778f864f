"""The fusion rule's thresholds, searched on stored scores: nothing is retrained."""

from collections.abc import Mapping, Sequence
from typing import Any

from gp_models.fusion import Evidence, RuleFusion
from pipelines.dataset import Split
from pipelines.search_space import SearchSpace, distributions

_TRIALS = 120


def search_thresholds(space: SearchSpace, parts: Sequence[tuple[Split, Evidence]], seed: int) -> dict[str, Any]:
    """The thresholds that get most authors right. On a tie the model's own win, if the space allows them."""
    defaults = space.defaults_in(space.thresholds)
    if not space.thresholds or not any(evidence.faces.total.any() for _, evidence in parts):
        # Without faces all thresholds score the same, and a random pick would meet photos later.
        return {}

    import optuna

    def correct(choice: Mapping[str, Any]) -> int:
        rule: RuleFusion = space.recipe(choice).fusion()
        answers = ((rule.decide(evidence, split.classes, split.prior), split) for split, evidence in parts)
        return sum(int((answer.combined == split.labels).sum()) for answer, split in answers)

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    if defaults:
        study.enqueue_trial(defaults)
    for _ in range(_TRIALS):
        trial = study.ask(distributions(space.thresholds))
        study.tell(trial, correct(trial.params))
    return max(study.trials, key=lambda trial: trial.value or 0).params
