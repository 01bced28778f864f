"""What each view adds and costs, and what cross-fitting flatters: `python -m benchmarks.ablation`."""

import time
from dataclasses import replace

import numpy as np

import gp_models
from benchmarks.common import CORPORA, data, paired_gain, record
from gp_models.core.logit import log_loss
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.stacking.calibration import Calibration
from gp_models.stacking.split import cross_fit
from gp_models.training.out_of_fold import cross_validate
from pipelines import read_corpus
from pipelines.stages.embeddings import EmbeddingCache, encoders_of
from pipelines.stages.training_sets import training_sets_by_language

FOLDS = 10


def scored(dataset, model, **settings):
    """The out-of-fold scores, and the processor seconds that they took. The encoder's own are not among them."""
    recipe, pretrained = Recipe.configure(model, settings), Pretrained(embed=EmbeddingCache())
    for encoder in encoders_of(recipe, dataset.lang):
        pretrained.embed(encoder, list(dataset.rows()))
    started = time.process_time()
    views = [dataset.view_data(recipe.views[0], pretrained)]
    return cross_validate(dataset, recipe, views, range(FOLDS), pretrained, 0).texts, time.process_time() - started


def variants(dataset):
    """Name -> each author's probabilities, and the cost of what the name mentions."""
    views = Recipe.configure("ngram").settings["features"].split("+")
    texts, costs = zip(*(scored(dataset, "ngram", features=view) for view in views), strict=True)
    encoder, network = scored(dataset, "encoder"), scored(dataset, "multiview")
    scores = np.dstack([*(each.scores for each in texts), encoder[0].scores, network[0].scores[:, :, :1] / 5])
    blends = np.hstack([Recipe.configure("ensemble").blends([scores[:, :, :-3], encoder[0].scores]), [[0.5], [0]]])
    view_of = np.array([*np.repeat(views, 3), "encoder", "encoder", "multiview"])
    kind_of = np.array(["tfidf", "contrast", "centroid"] * len(views) + [""] * 3)
    ngram, cost = (
        kind_of != "",
        dict(zip([*views, "encoder", "multiview"], [*costs, encoder[1], network[1]], strict=True)),
    )

    def stack(members):
        own = replace(texts[0], scores=scores[:, :, members])

        def answer(rest, held):
            return Calibration.fit(own[rest], blends[:, members], False).probabilities(
                own.scores[held], own.lengths[held]
            )

        return cross_fit(dataset.split.folds, answer)

    yield "ngram", stack(ngram), sum(costs)
    for view in cost:
        yield f"{view} alone", stack(view_of == view), cost[view]
        yield f"{'without' if view in views else 'with'} {view}", stack(ngram ^ (view_of == view)), cost[view]
    for kind in ("tfidf", "contrast", "centroid"):
        yield f"without {kind}", stack(ngram & (kind_of != kind)), np.nan
    yield "with both", stack(view_of != ""), np.nan


def strictly_nested(dataset):
    """The estimator stacks and calibrates inside its own training part."""
    authors, split = np.array(list(dataset.authors)), dataset.split
    model = gp_models.create("ngram")
    return cross_fit(
        split.folds, lambda rest, own: model.fit(authors[rest], split.labels[rest]).predict_proba(authors[own])
    )


def main():
    rows, right = [], {}
    for corpus, path in CORPORA.items():
        authors = list(read_corpus(data(path), lang="en" if corpus == "casino" else None))
        for dataset in training_sets_by_language(authors, FOLDS, 0):
            nested = (
                [("strictly nested", strictly_nested(dataset), np.nan)]
                if (corpus, dataset.lang) == ("pan18", "en")
                else []
            )
            for name, probabilities, cost in [*variants(dataset), *nested]:
                targets = dataset.split.targets
                right.setdefault((corpus, name), []).extend(own := probabilities.argmax(axis=1) == targets)
                figures = {"accuracy": own.mean(), "log_loss": log_loss(probabilities, targets) / len(own)}
                rows.append({"corpus": corpus, "lang": dataset.lang, "variant": name, **figures, "cpu_seconds": cost})
        for name in [name for own, name in right if own == corpus and name != "strictly nested"]:
            gain = paired_gain(right[corpus, name], right[corpus, "ngram"])
            rows.append(
                {"corpus": corpus, "lang": "all", "variant": name, "accuracy": np.mean(right[corpus, name]), **gain}
            )
        record("ablation", rows)


if __name__ == "__main__":
    main()
