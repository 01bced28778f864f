"""`compare`: every recipe of a study on the same folds, ranked, with intervals and tests."""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from safetensors.numpy import load, save
from upath import UPath

from gp_models.core.task import ANSWER
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.system.files import PathLike, safe_name, write_atomically
from gp_models.training.out_of_fold import cross_validate, scoring_fits
from gp_models.training.training_set import TrainingSet, ViewData
from pipelines.compute.jobs import Workload, run_jobs
from pipelines.compute.options import Options
from pipelines.compute.runtime import Runtime
from pipelines.corpus import Authors
from pipelines.corpus.groups import Groups
from pipelines.report import study_page
from pipelines.report.charts import study_chart
from pipelines.reporter import Reporter, current_reporter, uses_reporter
from pipelines.scoring.diagnostics import by_group, confusion
from pipelines.scoring.intervals import Dependence
from pipelines.scoring.metrics import recalls
from pipelines.scoring.results import GroupScores, Proportion
from pipelines.scoring.significance import credit, leading_metric, p_values_against_best, scores_with_intervals
from pipelines.stages.costs import check_fits_in_memory
from pipelines.stages.embeddings import EmbeddingCache
from pipelines.stages.nested_study import as_answers, inner_answers, nested_answers, outer_split
from pipelines.stages.study import Study, changed_settings, feature_types
from pipelines.stages.training_sets import TrainingCorpus
from pipelines.storage.fingerprint import fingerprint
from pipelines.storage.run_files import METRICS, REPORT, RESULTS
from pipelines.storage.run_folder import Run, RunFolder
from pipelines.storage.tables import csv_text

_SIGNIFICANCE = 0.05
# A row of results.csv.
RecipeRow = dict[str, Any]


class WinnerScores(TypedDict):
    confusion: dict[str, dict[str, int]]
    recall: dict[str, Proportion]
    folds: list[float]
    by_group: dict[str, GroupScores] | None


class LanguageRanking(TypedDict):
    authors: int
    metric: str
    baselines: dict[str, float]
    chance: float
    nested: dict[str, float] | None
    winner: WinnerScores


class ComparisonResult(TypedDict):
    task: str
    folds: int
    seed: int
    by: str | None
    languages: dict[str, LanguageRanking]
    results: list[RecipeRow]
    problems: list[str]


@uses_reporter
def compare(
    corpus: Authors, output: PathLike, *, study: PathLike = "default", reporter: Reporter | None = None, **options: Any
) -> Run[ComparisonResult]:
    """Rank classifiers and features by cross-validation on the text. `options` are those of `Options`."""
    run_options = Options(**options)
    grid = Study.load(study, run_options.overrides)
    labelled, recipes = TrainingCorpus(corpus, run_options), grid.recipes.values()
    training_sets, groups = labelled.sets, labelled.groups
    check_fits_in_memory(training_sets, "`compare`")

    def compute(work: UPath) -> list[tuple[str, bytes | str]]:
        _fit_study(grid, training_sets, work, run_options)
        languages, pictures, rows = {}, {}, list[RecipeRow]()
        for data in training_sets:
            languages[data.lang], by_key = _rank(grid, data, work, run_options.seed, groups)
            rows += by_key.values()
            pictures[data.lang] = [
                (title, study_chart(title, [by_key[key] for key in keys], languages[data.lang]))
                for title, keys in grid.charts
            ]
        rows.sort(key=lambda row: -row[languages[row["lang"]]["metric"]])
        result: ComparisonResult = {
            "task": labelled.source.task.name,
            "folds": run_options.folds,
            "seed": run_options.seed,
            "by": groups.name if groups else None,
            "languages": languages,
            "results": rows,
            "problems": labelled.problems,
        }
        return [
            (METRICS, json.dumps(result, indent=2, ensure_ascii=False)),
            (RESULTS, csv_text(pd.DataFrame(rows))),
            (REPORT, study_page(result, pictures)),
            *(
                (f"charts/{safe_name(lang)}-{number}.png", picture)
                for lang, charts in pictures.items()
                for number, (_, picture) in enumerate(charts, start=1)
            ),
        ]

    texts, inputs = labelled.text_fingerprints(recipes), [labelled.source, study, *labelled.other_files(recipes)]
    data_and_settings = fingerprint(texts, grid, run_options.folds, run_options.seed, labelled.sorted_groups)
    return RunFolder(output, data_and_settings, inputs).complete(compute, run_options.overwrite)


def _answers_name(lang: str, key: str) -> str:
    return f"{safe_name(lang)}-{key}.safetensors"


def _fit_study(study: Study, training_sets: list[TrainingSet], work: UPath, options: Options) -> None:
    """Only the driver writes, so a cluster needs no shared storage for this."""
    # A job is the recipes that can share one extraction.
    by_extractors: dict[tuple[str, str], dict[str, Recipe]] = defaultdict(dict)
    for data in training_sets:
        for key, recipe in study.recipes.items():
            if not (work / _answers_name(data.lang, key)).exists():
                by_extractors[data.lang, repr([view.extractor() for view in recipe.text_views])][key] = recipe
    jobs = [(lang, recipes) for (lang, _), recipes in by_extractors.items()]
    total = len(training_sets) * len(study.recipes)
    done = total - sum(map(len, by_extractors.values()))
    answer = partial(_cross_validate_job, options, {data.lang: data for data in training_sets})
    workload = Workload("Study", uses_gpu=not all(recipe.is_quick for recipe in study.recipes.values()))
    with Runtime(options) as runtime, current_reporter().progress("Study", total, lambda: done):
        for files in run_jobs(answer, jobs, workload, runtime):
            for name, content in files.items():
                write_atomically(work / name, content)
            done += len(files)


def _cross_validate_job(
    options: Options, training_sets: Mapping[str, TrainingSet], job: tuple[str, Mapping[str, Recipe]]
) -> dict[str, bytes]:
    (lang, recipes), files, view_data = job, {}, list[ViewData]()
    data, pretrained = training_sets[lang], Pretrained(embed=EmbeddingCache(options.weights), weights=options.weights)
    outer = outer_split(data, options.seed)
    for key, recipe in recipes.items():
        view_data = [data.view_data(view, pretrained, view_data) for view in recipe.text_views]
        fit = cross_validate(data, recipe, view_data, scoring_fits(recipe, data.split), pretrained, options.seed)
        # Calibration is skipped where it cannot change a label.
        probabilities = recipe.uncalibrated(fit.scores_by_view) if recipe.stack.keep_labels else fit.probabilities
        answers = {"out_of_fold": np.where(fit.texts.lengths > 0, as_answers(probabilities), -1)}
        if outer:
            answers["inner"] = inner_answers(recipe, view_data, outer, options.seed)
        files[_answers_name(lang, key)] = save(answers)
    return files


def _rank(
    study: Study, data: TrainingSet, work: UPath, seed: int, groups: Groups | None
) -> tuple[LanguageRanking, dict[str, RecipeRow]]:
    """A language's summary, and each recipe's row."""
    split, truth, dependence = data.split, data.split.targets, Dependence(data.main_accounts, cross_validated=True)
    stored = [load((work / _answers_name(data.lang, key)).read_bytes()) for key in study.recipes]
    out_of_fold, metric = np.stack([answers["out_of_fold"] for answers in stored]), leading_metric(truth)
    p_values = p_values_against_best(credit(truth, out_of_fold, metric), split.folds, dependence)
    rows: dict[str, RecipeRow] = {
        key: {
            "lang": data.lang,
            "model": recipe.name,
            "features": feature_types(recipe),
            "settings": " ".join(map("=".join, changed_settings(recipe).items())),
            **scores_with_intervals(truth, answers, dependence),
            "p_value": float(p_value),
            "ties_best": bool(p_value >= _SIGNIFICANCE),
        }
        for (key, recipe), answers, p_value in zip(study.recipes.items(), out_of_fold, p_values, strict=True)
    }
    nested = None
    if outer := outer_split(data, seed):
        inner = np.stack([answers["inner"] for answers in stored])
        nested = scores_with_intervals(truth, nested_answers(outer, out_of_fold, inner, metric), dependence)
    ranking: LanguageRanking = {
        "authors": len(truth),
        "metric": metric,
        "baselines": {"majority": float(split.prior.max()), "random": float(np.sum(split.prior**2))},
        "chance": 1 / len(split.classes),
        "nested": nested,
        "winner": _diagnose(data, out_of_fold[np.argmax([row[metric] for row in rows.values()])], groups, dependence),
    }
    return ranking, rows


def _diagnose(data: TrainingSet, answers: np.ndarray, groups: Groups | None, dependence: Dependence) -> WinnerScores:
    split, ids = data.split, [author.id for author in data.authors.without_posts]
    table = pd.DataFrame(
        {"author": ids, "lang": data.lang, "truth": split.labels, ANSWER: np.append(split.classes, "")[answers]}
    )
    return {
        "confusion": confusion(table["truth"], table[ANSWER]),
        "recall": recalls(table["truth"], table[ANSWER], dependence),
        "folds": (table["truth"] == table[ANSWER]).groupby(split.folds).mean().tolist(),
        "by_group": by_group(table, groups, dependence),
    }
