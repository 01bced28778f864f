"""What each part of `ngram` adds, without the head start: `python -m benchmarks.ablation`."""

from dataclasses import replace

import numpy as np

from benchmarks.common import CORPORA, data, paired_gain, record
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.stacking.calibration import Calibration
from gp_models.stacking.split import cross_fit
from gp_models.training.out_of_fold import cross_validate
from pipelines import read_corpus
from pipelines.stages.training_sets import training_sets_by_language

FOLDS = 10
MEMBERS = "tfidf", "contrast", "centroid"


def scored(dataset, feature_type):
    """The out-of-fold scores of one type of n-gram."""
    recipe, pretrained = Recipe.configure("ngram", {"features": feature_type, "head_start": False}), Pretrained()
    views = [dataset.view_data(recipe.views[0], pretrained)]
    return cross_validate(dataset, recipe, views, range(FOLDS), pretrained, 0).texts


def variants(dataset):
    """Each variant's name, and its probabilities for each author."""
    recipe = Recipe.configure("ngram")
    feature_types = recipe.settings["features"].split("+")
    texts = [scored(dataset, each) for each in feature_types]
    scores = np.dstack([each.scores for each in texts])
    blends = recipe.blends([scores])
    type_of, member_of = np.repeat(feature_types, len(MEMBERS)), np.tile(MEMBERS, len(feature_types))

    def stack(is_kept):
        kept = replace(texts[0], scores=scores[:, :, is_kept])

        def answer(rest, held):
            calibration = Calibration.fit(kept[rest], blends[:, is_kept], False)
            return calibration.probabilities(kept.scores[held], kept.lengths[held])

        return cross_fit(dataset.split.folds, answer)

    yield "ngram", stack(np.full(len(type_of), True))
    for feature_type in feature_types:
        yield f"{feature_type} alone", stack(type_of == feature_type)
        yield f"without {feature_type}", stack(type_of != feature_type)
    for member in MEMBERS:
        yield f"without {member}", stack(member_of != member)


def main():
    rows = []
    # Not pan15: the scoring here is not nested, which would flatter so few authors.
    for corpus in ("casino", "pan18"):
        authors, right = list(read_corpus(data(CORPORA[corpus]), lang="en" if corpus == "casino" else None)), {}
        for dataset in training_sets_by_language(authors, FOLDS, 0):
            for name, probabilities in variants(dataset):
                is_right = probabilities.argmax(axis=1) == dataset.split.targets
                right.setdefault(name, []).extend(is_right)
                rows.append({"corpus": corpus, "lang": dataset.lang, "variant": name, "accuracy": is_right.mean()})
        for name, is_right in right.items():
            figures = {"accuracy": np.mean(is_right), **paired_gain(is_right, right["ngram"])}
            rows.append({"corpus": corpus, "lang": "all", "variant": name, **figures})
        record("ablation", rows)


if __name__ == "__main__":
    main()
