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

from gp_models.recipe import Recipe
from gp_models.system.files import PathLike, safe_name, write_atomically
from pipelines.compute.options import Options
from pipelines.compute.runtime import Runtime
from pipelines.compute.tasks import run_tasks
from pipelines.console import progress
from pipelines.corpus import Authors, as_corpus
from pipelines.corpus.groups import Groups, read_groups
from pipelines.report import study_page
from pipelines.report.charts import study_chart
from pipelines.scoring.diagnostics import by_group, confusion
from pipelines.scoring.intervals import Dependence
from pipelines.scoring.metrics import recalls
from pipelines.scoring.significance import credit, leading_metric, p_values_against_best, scores_with_intervals
from pipelines.stages.dataset import Dataset, reported_datasets
from pipelines.stages.embeddings import EmbeddingCache
from pipelines.stages.nested import as_answers, deal_groups, inner_answers, nested_answers
from pipelines.stages.photos import Photos
from pipelines.stages.second_level import CrossFit, nested_pairs
from pipelines.stages.study import Study, changed_settings
from pipelines.storage.fingerprint import fingerprint
from pipelines.storage.run_folder import METRICS, REPORT, RESULTS, Run, RunFolder
from pipelines.storage.tables import csv_text

_SIGNIFICANCE = 0.05


def compare(corpus: Authors, output: PathLike, *, study: PathLike = "default", **options: Any) -> Run:
    """Rank classifiers and features by cross-validation on the text. `options` are those of `Options`."""
    chosen = Options(**options)
    grid = Study.load(study, chosen.overrides)
    source = as_corpus(corpus)
    authors = list(source.labelled())
    groups = read_groups(source, chosen.by)
    photos = Photos(photo for author in authors for photo in author.photos)
    datasets, problems = reported_datasets(authors, chosen.folds, chosen.seed, photos.digests, source.found)

    def compute(work: UPath) -> list[tuple[str, bytes | str]]:
        _fit_study(grid, datasets, work, chosen)
        languages = {}
        pictures: dict[str, list[tuple[str, bytes]]] = {}
        rows: list[dict[str, Any]] = []
        for dataset in datasets:
            languages[dataset.lang], by_key = _rank(grid, dataset, work, chosen.seed, groups)
            rows += by_key.values()
            pictures[dataset.lang] = [
                (title, study_chart(title, [by_key[key] for key in keys], languages[dataset.lang]))
                for title, keys in grid.charts
            ]
        rows.sort(key=lambda row: -row[languages[row["lang"]]["metric"]])
        summary = {
            "folds": chosen.folds,
            "seed": chosen.seed,
            "by": groups and groups.name,
            "languages": languages,
            "results": rows,
            "problems": problems,
        }
        return [
            (METRICS, json.dumps(summary, indent=2, ensure_ascii=False)),
            (RESULTS, csv_text(pd.DataFrame(rows))),
            (REPORT, study_page(summary, pictures)),
            *(
                (f"charts/{safe_name(lang)}-{number}.png", picture)
                for lang, own in pictures.items()
                for number, (_, picture) in enumerate(own, start=1)
            ),
        ]

    data = [dataset.fingerprint(grid.recipes.values()) for dataset in datasets]
    grouping = groups and (groups.name, sorted(groups.by_author.items()))
    extractors = [recipe.extractor() for recipe in grid.recipes.values()]
    vectors = {file for extractor in extractors for dataset in datasets for file in extractor.files_read(dataset.lang)}
    data_and_settings = fingerprint(data, grid, chosen.folds, chosen.seed, grouping)
    return RunFolder(output, data_and_settings, [source, study, *vectors]).complete(compute, chosen.overwrite)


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
    data, uses_gpu = {each.lang: each for each in datasets}, not all(own.model.quick for own in study.recipes.values())
    with Runtime(options.address) as runtime, progress("Study", total, lambda: done):
        run_tasks(partial(_answer, options), jobs, data, runtime, options.request, keep, uses_gpu)


def _answer(
    options: Options, dataset: Dataset, lang: str, recipes: Mapping[str, Recipe]
) -> dict[tuple[str, str], bytes]:
    split, seed, groups = dataset.split, options.seed, deal_groups(dataset, options.seed)
    features = dataset.extract(next(iter(recipes.values())), EmbeddingCache(options.weights))
    contents = {}
    for key, recipe in recipes.items():
        scores = [split.fit_fold(recipe.head(seed + fold), features, fold) for fold in range(split.folds.max() + 1)]
        by_pair = [split.fit_without(recipe.head(seed), features, pair) for pair in nested_pairs(recipe, split)]
        fit = CrossFit.of(dataset, recipe, scores, {}, by_pair)
        # Where calibration changes no label, it can be spared.
        own = (
            recipe.head(seed).own_probabilities(fit.texts.scores)
            if recipe.settings["keep_labels"]
            else fit.probabilities
        )
        answers = {"outer": np.where(fit.texts.lengths > 0, as_answers(own), -1)}
        if groups is not None:
            answers["inner"] = inner_answers(recipe, seed, features, split, groups)
        contents[lang, key] = save(answers)
    return contents


def _rank(
    study: Study, dataset: Dataset, work: UPath, seed: int, by: Groups | None
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """A language's summary, and each recipe's row."""
    split, groups = dataset.split, deal_groups(dataset, seed)
    truth, dependence = split.targets, Dependence(dataset.leaders, cross_validated=True)
    stored = [load(_answers_file(work, dataset.lang, key).read_bytes()) for key in study.recipes]
    outer, metric = np.stack([each["outer"] for each in stored]), leading_metric(truth)
    p_values = p_values_against_best(credit(truth, outer, metric), split.folds, dependence)
    rows = {
        key: {
            "lang": dataset.lang,
            "model": recipe.name,
            "features": recipe.settings["features"],
            "settings": " ".join(map("=".join, changed_settings(recipe).items())),
            **scores_with_intervals(truth, answers, dependence),
            "p_value": float(p_value),
            "ties_best": bool(p_value >= _SIGNIFICANCE),
        }
        for (key, recipe), answers, p_value in zip(study.recipes.items(), outer, p_values, strict=True)
    }
    nested = None
    if groups is not None:
        inner = np.stack([each["inner"] for each in stored])
        nested = scores_with_intervals(truth, nested_answers(truth, groups, outer, inner, metric), dependence)
    summary = {
        "authors": len(truth),
        "metric": metric,
        "baselines": {"majority": float(split.prior.max()), "random": float(np.sum(split.prior**2))},
        "chance": 1 / len(split.classes),
        "nested": nested,
        "winner": _diagnose(dataset, outer[np.argmax([row[metric] for row in rows.values()])], by, dependence),
    }
    return summary, rows


def _diagnose(dataset: Dataset, answers: np.ndarray, groups: Groups | None, dependence: Dependence) -> dict[str, Any]:
    split, ids = dataset.split, [author.id for author in dataset.authors]
    table = pd.DataFrame(
        {"author": ids, "lang": dataset.lang, "truth": split.labels, "gender": np.append(split.classes, "")[answers]}
    )
    return {
        "confusion": confusion(table["truth"], table["gender"]),
        "recall": recalls(table["truth"], table["gender"], dependence),
        "folds": (table["truth"] == table["gender"]).groupby(split.folds).mean().tolist(),
        "by_group": by_group(table, groups, dependence),
    }
