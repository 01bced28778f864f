"""The paper's study beside WEKA, fold by fold in turns, on one thread each.

`python -m benchmarks.classic [--agreement-only]`
"""

import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

import gp_models
from benchmarks.common import data, record
from benchmarks.weka import CLASSIFIERS, Weka
from gp_models.pretrained.outputs import Pretrained
from gp_models.text.features.normalize import join_posts
from pipelines import read_corpus
from pipelines.stages.study import Study
from pipelines.stages.training_sets import training_sets_by_language

# Both solvers stop at a tolerance of 0.001 on the margins of training rows.
SVM_MARGIN = 0.01


def leaves_a_double(kstar, row):
    """Whether K*'s plain product of probabilities, which WEKA forms, is too small or large for full precision."""
    scales = kstar._scales(np.arange(len(row)), row)
    logs = np.log(scales).sum() - 2 * scales @ np.abs(kstar.columns_.toarray() - row[:, None])
    limits = np.log([np.finfo(float).tiny, np.finfo(float).max])
    return not limits[0] < logsumexp(logs) - np.log(len(logs)) < limits[1]


def exempt_rows(name, theirs, head, matrix):
    if name == "svm":
        return np.abs(head.classifier_.margins(matrix)[:, 0]) < SVM_MARGIN
    if name == "kstar":
        gave_up = np.isnan(theirs[:, 0]) | (theirs[:, 0] == theirs[:, 1])
        return gave_up | [leaves_a_double(head.classifier_, row) for row in matrix.toarray()]
    return np.zeros(len(theirs), bool)


def compare_feature_type(weka, dataset, recipes, seconds, agreement):
    """WEKA gets our very matrices where all five classifiers run, and is always timed making its own."""
    split, texts = dataset.split, np.array([join_posts(author.posts) for author in dataset.authors], object)
    targets, on_our_matrices = np.searchsorted(split.classes, split.labels), len(recipes) == len(CLASSIFIERS)
    first = next(iter(recipes.values()))
    started = time.perf_counter()
    extracted = dataset.view_data(first.views[0], Pretrained())
    extraction = time.perf_counter() - started
    seconds["study", "ours"] += extraction
    for fold in range(10):
        train, test = np.flatnonzero(split.folds != fold), np.flatnonzero(split.folds == fold)
        names = [] if on_our_matrices else list(recipes)
        made, reports = weka.on_texts(
            list(texts[train]), targets[train], list(texts[test]), first.settings["features"], names
        )
        seconds["study", "weka"] += made["seconds"]
        for name, recipe in recipes.items():
            started = time.perf_counter()
            fitted = replace(extracted, view=recipe.views[0]).fit_all([fold], [fold], 0)
            ours = recipe.uncalibrated([fitted.scores(fold)])
            taken = time.perf_counter() - started
            head = fitted.head(fold)
            if on_our_matrices and not reports:
                matrix = head.matrix(extracted.features.whole())
                reports = weka.on_matrices(matrix[train], targets[train], matrix[test], list(recipes))
            seconds["study", "ours"] += taken
            seconds["study", "weka"] += reports[name]["seconds"]
            seconds[name, "ours"] += taken + extraction / 10
            seconds[name, "weka"] += reports[name]["seconds"] + made["seconds"]
            if on_our_matrices:
                theirs = np.array(reports[name]["probabilities"])
                exempt, counts = exempt_rows(name, theirs, head, matrix[test]), agreement[name]
                other = ours.argmax(axis=1) != theirs.argmax(axis=1)
                counts.update(rows=len(test), exempt=exempt.sum(), exempt_with_other_label=(other & exempt).sum())
                counts.update(other_label=(other & ~exempt).sum())
                if name != "svm":
                    counts["largest_difference"] = np.abs(ours - theirs)[~exempt].max(
                        initial=counts["largest_difference"]
                    )


def main():
    by_features = defaultdict(dict)
    for recipe in Study.load("briediene2017", {}).recipes.values():
        by_features[recipe.settings["features"]][recipe.name] = recipe
    for name in CLASSIFIERS:
        gp_models.create(name).fit(["a b", "b c", "c"], [0, 1, 0]).predict(["a"])
    rows, is_timed = [], "--agreement-only" not in sys.argv
    with Weka() as weka, threadpool_limits(1):
        for corpus in ("seimas.csv", "casino.jsonl"):
            (dataset,) = training_sets_by_language(list(read_corpus(data("tables", corpus))), 10, 0)
            seconds, agreement = Counter(), defaultdict(Counter)
            for features, recipes in by_features.items():
                if (corpus == "casino.jsonl" and is_timed) or len(recipes) == len(CLASSIFIERS):
                    compare_feature_type(weka, dataset, recipes, seconds, agreement)
                    print(corpus, features, f"{seconds['study', 'weka']:.0f} s in WEKA so far", flush=True)
            rows += [{"corpus": corpus, "model": name, **counts} for name, counts in agreement.items()]
            record("weka_agreement", rows)
    speeds = [
        {"what": name, "weka": seconds[name, "weka"], "ours": seconds[name, "ours"]} for name in ("study", *CLASSIFIERS)
    ]
    if is_timed:
        record("weka_speed", [row | {"ratio": row["weka"] / row["ours"]} for row in speeds])


if __name__ == "__main__":
    main()
