"""Which heads to save: `python -m benchmarks.final_model [MODEL ...]`.

Ten folds on half of each language's authors. Each kind of final model is scored on the other half.
"""

import sys

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.common import data, record
from gp_models.recipe import Recipe
from pipelines import read_corpus
from pipelines.stages.dataset import Dataset


def accuracies(recipe, lang):
    authors = list(read_corpus(data("pan18", lang)))
    labels, features = np.array([author.label for author in authors]), recipe.extractor().transform(authors)
    train, test = train_test_split(np.arange(len(authors)), test_size=0.5, stratify=labels, random_state=0)
    split = Dataset.of(lang, [authors[row] for row in train], np.arange(len(train)), 10, 0).split
    own, unseen, by_fold, answers = features[train], features[test], [], []
    for fold in range(11):
        head = recipe.head(fold)
        scores = head.own_probabilities(split.fit_fold(head, own, fold))
        answers.append(head.predict_proba(unseen))
        by_fold.append(np.sum(split.classes[scores.argmax(axis=1)] == split.labels[split.folds == fold]))
    finals = {"best_fold": answers[np.argmax(by_fold)], "average": np.mean(answers[:10], axis=0), "refit": answers[10]}
    return {name: np.mean(split.classes[each.argmax(axis=1)] == labels[test]) for name, each in finals.items()}


def main():
    for model in sys.argv[1:] or ("multiview", "briediene2017"):
        record(
            f"final_{model}",
            [{"lang": lang, **accuracies(Recipe.configure(model), lang)} for lang in ("en", "es", "ar")],
        )


if __name__ == "__main__":
    main()
