"""Which heads to save: `python -m benchmarks.final_model [MODEL ...]`.

Ten folds on half of each language's authors. Each kind of final model is scored on the other half.
"""

import sys

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.common import data, record
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.training.stored_authors import StoredAuthors
from pipelines import read_corpus
from pipelines.stages.training_sets import split_into_folds


def accuracies(recipe, lang):
    authors, (view,) = list(read_corpus(data("pan18", lang))), recipe.text_views
    known, unseen = train_test_split(authors, test_size=0.5, stratify=[a.label for a in authors], random_state=0)
    extracted = split_into_folds(lang, StoredAuthors(known), np.arange(len(known)), 10, 0).view_data(view, Pretrained())
    split, features, right_by_fold, answers = extracted.split, view.extractor().extract(unseen, Pretrained()), [], []
    fitted = extracted.fit_all(range(11), range(11), 0)
    for fold in range(11):
        head, scores = fitted.head(fold), fitted.scores(fold)
        answers.append(head.predict_proba(features))
        right_by_fold.append(np.sum(recipe.uncalibrated([scores]).argmax(axis=1) == split.targets[split.folds == fold]))
    finals = {"best_fold": answers[np.argmax(right_by_fold)], "average": np.mean(answers[:10], 0), "refit": answers[10]}
    truth = [author.label for author in unseen]
    return {name: np.mean(split.classes[final.argmax(axis=1)] == truth) for name, final in finals.items()}


def main():
    for model in sys.argv[1:] or ("multiview", "briediene2017"):
        record(
            f"final_{model}",
            [{"lang": lang, **accuracies(Recipe.configure(model), lang)} for lang in ("en", "es", "ar")],
        )


if __name__ == "__main__":
    main()
