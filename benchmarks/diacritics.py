"""Training text with Lithuanian diacritics, test text without: `python -m benchmarks.diacritics`."""

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold

import gp_models
from benchmarks.common import data, record
from gp_models.text.features.normalize import fold_lithuanian, join_posts
from pipelines import read_corpus


def main():
    authors = list(read_corpus(data("tables", "seimas.csv")))
    texts = np.array([join_posts(author.posts) for author in authors], object)
    bare, labels = np.array(list(map(fold_lithuanian, texts)), object), np.array([author.label for author in authors])
    rows = []
    for model, features in (("nbm", "char:1-5"), ("nbm", "token:1"), ("svm", "char:4")):
        for fold_diacritics in (False, True):
            answers = []
            for train, test in RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0).split(texts, labels):
                fitted = gp_models.create(model, features=features, fold_diacritics=fold_diacritics)
                fitted.fit(texts[train], labels[train])
                answers.append([labels[test], fitted.predict(texts[test]), fitted.predict(bare[test])])
            truth, as_written, without = np.concatenate(answers, axis=1)
            rows.append(
                {
                    "model": model,
                    "features": features,
                    "fold_diacritics": fold_diacritics,
                    "answers_changed": np.mean(as_written != without),
                    "balanced_as_written": balanced_accuracy_score(truth, as_written),
                    "balanced_without": balanced_accuracy_score(truth, without),
                }
            )
    record("diacritics", rows)


if __name__ == "__main__":
    main()
