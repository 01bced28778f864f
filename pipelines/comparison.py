"""`compare`: every recipe of a study on the same folds, ranked, with intervals and tests."""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load, save
from upath import UPath

from gp_models.files import PathLike, safe_name, write_atomically
from gp_models.recipe import Recipe
from pipelines.console import progress
from pipelines.corpus import Authors, read_labelled
from pipelines.dataset import Dataset, datasets_by_language
from pipelines.fingerprint import fingerprint
from pipelines.nested import as_answers, deal_groups, inner_answers, nested_answers
from pipelines.options import Options
from pipelines.outputs import csv_text
from pipelines.report.charts import study_chart
from pipelines.run_folder import METRICS, RESULTS, Run, RunFolder
from pipelines.runtime import Runtime
from pipelines.significance import credit, leading_metric, p_values_against_best, scores_with_intervals
from pipelines.study import Study, changed_settings
from pipelines.tasks import run_tasks

_SIGNIFICANCE = 0.05


def compare(corpus: Authors, output: PathLike, *, study: PathLike = "default", **options: Any) -> Run:
    """Rank classifiers and features by cross-validation on the text. `options` are those of `Options`."""
    chosen = Options(**options)
    grid = Study.load(study, chosen.overrides)
    authors, problems = read_labelled(corpus)
    datasets = datasets_by_language(authors, chosen.folds, chosen.seed)

    def compute(work: UPath) -> list[tuple[str, bytes | str]]:
        _fit_study(grid, datasets, work, chosen)
        languages, charts = {}, []
        rows: list[dict[str, Any]] = []
        for dataset in datasets:
            languages[dataset.lang], by_key = _rank(grid, dataset, work, chosen.seed)
            rows += by_key.values()
            for number, (title, keys) in enumerate(grid.charts, start=1):
                chart = study_chart(title, [by_key[key] for key in keys], languages[dataset.lang])
                charts.append((f"charts/{safe_name(dataset.lang)}-{number}.png", chart))
        rows.sort(key=lambda row: -row[languages[row["lang"]]["metric"]])
        summary = {
            "folds": chosen.folds,
            "seed": chosen.seed,
            "languages": languages,
            "results": rows,
            "problems": problems,
        }
        return [
            (METRICS, json.dumps(summary, indent=2, ensure_ascii=False)),
            (RESULTS, csv_text(pd.DataFrame(rows))),
            *charts,
        ]

    data = [dataset.fingerprint(grid.recipes.values()) for dataset in datasets]
    return RunFolder(output, fingerprint(data, grid, chosen.folds, chosen.seed)).complete(compute, chosen.overwrite)


def _answers_file(work: UPath, lang: str, key: str) -> UPath:
    return work / f"{safe_name(lang)}-{key}.safetensors"


def _fit_study(study: Study, datasets: list[Dataset], work: UPath, options: Options) -> None:
    """Only the driver writes, so a cluster needs no shared storage for this."""
    # A job is the recipes that can share one extraction.
    shared: dict[tuple[str, str], dict[str, Recipe]] = defaultdict(dict)
    for dataset in datasets:
        for key, recipe in study.recipes.items():
            if not _answers_file(work, dataset.lang, key).exists():
                shared[dataset.lang, fingerprint(recipe.settings_of("extractor"))][key] = recipe
    total = len(datasets) * len(study.recipes)
    done = total - sum(map(len, shared.values()))

    def keep(answers: Mapping[tuple[str, str], bytes]) -> None:
        nonlocal done
        for (lang, key), content in answers.items():
            write_atomically(_answers_file(work, lang, key), content)
        done += len(answers)

    jobs = [(lang, recipes) for (lang, _), recipes in shared.items()]
    data, uses_gpu = {each.lang: each for each in datasets}, not all(each.is_quick for each in study.recipes.values())
    with Runtime(options.address) as runtime, progress("Study", total, lambda: done):
        run_tasks(partial(_answer, options.seed), jobs, data, runtime, options.request, keep, uses_gpu)


def _answer(seed: int, dataset: Dataset, lang: str, recipes: Mapping[str, Recipe]) -> dict[tuple[str, str], bytes]:
    split, features, groups = dataset.split, dataset.extract(next(iter(recipes.values()))), deal_groups(dataset, seed)
    contents = {}
    for key, recipe in recipes.items():
        scores = [split.fit_fold(recipe, seed, features, fold)[1] for fold in range(split.folds.max() + 1)]
        answers = {"outer": as_answers(split.out_of_fold(scores))}
        if groups is not None:
            answers["inner"] = inner_answers(recipe, seed, features, split, groups)
        contents[lang, key] = save(answers)
    return contents


def _rank(study: Study, dataset: Dataset, work: UPath, seed: int) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """A language's summary, and each recipe's row."""
    split, groups = dataset.split, deal_groups(dataset, seed)
    truth = np.searchsorted(split.classes, split.labels)
    stored = [load(_answers_file(work, dataset.lang, key).read_bytes()) for key in study.recipes]
    outer, metric = np.stack([each["outer"] for each in stored]), leading_metric(truth)
    p_values = p_values_against_best(credit(truth, outer, metric), split.folds)
    rows = {
        key: {
            "lang": dataset.lang,
            "model": recipe.name,
            "features": recipe.settings["features"],
            "settings": " ".join(map("=".join, changed_settings(recipe).items())),
            **scores_with_intervals(truth, answers),
            "p_value": float(p_value),
            "ties_best": bool(p_value >= _SIGNIFICANCE),
        }
        for (key, recipe), answers, p_value in zip(study.recipes.items(), outer, p_values, strict=True)
    }
    nested = None
    if groups is not None:
        inner = np.stack([each["inner"] for each in stored])
        nested = scores_with_intervals(truth, nested_answers(truth, groups, outer, inner, metric))
    summary = {
        "authors": len(truth),
        "metric": metric,
        "baselines": {"majority": float(split.prior.max()), "random": float(np.sum(split.prior**2))},
        "chance": 1 / len(split.classes),
        "nested": nested,
    }
    return summary, rows
