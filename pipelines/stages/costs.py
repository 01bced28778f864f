"""What a training run will take: said before a long one, and refused at once where memory cannot hold it."""

from collections.abc import Sequence

import psutil

from gp_models.errors import InputError
from gp_models.recipe import Recipe
from gp_models.system.cores import local_cpus
from gp_models.training import extraction
from gp_models.training.training_set import TrainingSet
from pipelines.compute.jobs import duration
from pipelines.compute.runtime import Runtime
from pipelines.reporter import say

# Peak bytes for each character of a corpus whose n-grams are all in memory.
_MEMORY_PER_CHARACTER = 30


def check_fits_in_memory(training_sets: Sequence[TrainingSet], what: str) -> None:
    characters, memory = _characters(training_sets), psutil.virtual_memory().total
    if characters * _MEMORY_PER_CHARACTER > memory:
        raise InputError(
            f"{what} holds its authors in memory. Their {characters:,} characters are more than the "
            f"{memory // _MEMORY_PER_CHARACTER:,} that fit in this machine's {memory / 1e9:.0f} GB. Use a part of the "
            "authors, or `train` with ngram, ensemble or multiview, which have no such limit."
        )


def announce_cost(training_sets: Sequence[TrainingSet], recipe: Recipe, runtime: Runtime) -> None:
    if (characters := _characters(training_sets)) <= extraction.SHARD_CHARACTERS:
        return
    costs, fits = [view.cost for view in recipe.text_views], training_sets[0].split.fold_count + 1
    seconds = characters / 1e6 * sum(cost.seconds + fits * cost.seconds_per_fit for cost in costs)
    # A fit is never split among workers.
    workers = runtime.pool(fits, uses_gpu=False).most if runtime.is_cluster else min(fits, local_cpus())
    gigabytes = characters * sum(cost.disk_bytes for cost in costs) / 1e9
    say(f"The text will take about {duration(seconds / workers)} on CPUs, and {gigabytes:.1f} GB of disk meanwhile.")


def _characters(training_sets: Sequence[TrainingSet]) -> int:
    return int(sum(data.authors.characters.sum() for data in training_sets))
