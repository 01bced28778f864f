"""A model's text views as one scikit-learn estimator."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.errors import InputError
from gp_models.general.head_start import head_start_for
from gp_models.per_language import PerLanguageModel
from gp_models.pretrained.outputs import Pretrained
from gp_models.recipe import Recipe
from gp_models.training.duplicates import ItemIndex, Items, find_main_accounts
from gp_models.training.out_of_fold import OutOfFold
from gp_models.training.stored_authors import StoredAuthors
from gp_models.training.training_set import TrainingSet, runner_up_label_count
from gp_models.view import Head, encode_labels

Sample = Author | str | Sequence[str]
_FOLDS = 5


class TextClassifier(ClassifierMixin, BaseEstimator):
    """Its parameters are the model's settings. A sample is an `Author`, a text or a list of posts.

    A stacked model cross-validates inside `fit`, as `train` does, and gives a sample with nothing usable the labels'
    training shares. Any other gives its head's uncalibrated probabilities.
    """

    def __init__(self, model: str, seed: int = 0, **settings: Any) -> None:
        self.model, self.seed, self.settings = model, seed, settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"model": self.model, "seed": self.seed, **self.settings}

    def set_params(self, **params: Any) -> Self:
        model, self.seed = params.pop("model", self.model), params.pop("seed", self.seed)
        # Another model starts from its own defaults, and a plain name replaces each view's value.
        kept = {key: value for key, value in self.settings.items() if key.rpartition("__")[2] not in params}
        self.settings = Recipe.configure(model, (kept if model == self.model else {}) | params).settings
        self.model = model
        return self

    def fit(self, samples: Iterable[Sample], labels: ArrayLike) -> Self:
        self.recipe_, authors = Recipe.configure(self.model, self.settings), self._authors(samples)
        self.classes_, targets = encode_labels(labels, len(authors))
        stored = StoredAuthors(authors)
        self.stacked_ = self._fit_stacked(stored, targets) if self.recipe_.is_stacked else None
        self.heads_: dict[str, Head] = self.stacked_.text_heads[0] if self.stacked_ else {}
        for view in () if self.stacked_ else self.recipe_.text_views:
            features = TrainingSet.in_one_fold(self._lang, stored, targets).view_data(view, Pretrained()).features
            self.heads_[view.name] = view.head(self.seed).fit(features, targets)
        return self

    def predict_proba(self, samples: Iterable[Sample]) -> np.ndarray:
        check_is_fitted(self)
        authors = self._authors(samples)
        if not self.stacked_:
            features = {view.name: view.extractor().extract(authors, Pretrained()) for view in self.recipe_.text_views}
            return self.recipe_.uncalibrated([head.scores(features[view]) for view, head in self.heads_.items()])
        text = self.stacked_.score_text(authors, self.stacked_.extract(authors, Pretrained()))
        return np.where(text.lengths[:, None] > 0, text.probabilities, self.stacked_.stack.prior)

    def predict(self, samples: Iterable[Sample]) -> np.ndarray:
        likeliest = self.predict_proba(samples).argmax(axis=1)
        return self.classes_[likeliest]

    def _fit_stacked(self, authors: StoredAuthors, targets: np.ndarray) -> PerLanguageModel | None:
        """None where there are too few authors for two folds."""
        recipe, has_text = self.recipe_, authors.has_text
        main_accounts = find_main_accounts([ItemIndex(Items.of_posts(authors), "posts")], has_text)
        if (folds := min(_FOLDS, runner_up_label_count(targets, main_accounts, has_text))) < 2:
            return None
        data = TrainingSet.in_folds(self._lang, authors, self.classes_[targets], main_accounts, folds, self.seed)
        data = data.with_shortened_copies(recipe.copies, self.seed)
        refit = data.split.refit
        fitted = {
            view.name: data.view_data(view, Pretrained()).fit_all([*range(folds), refit], [refit], self.seed)
            for view in recipe.text_views
        }
        out_of_fold = OutOfFold.of_views(data, recipe, fitted, range(folds), Pretrained(), self.seed)
        out_of_fold = out_of_fold.with_head_start(head_start_for(data, recipe, fitted))
        return out_of_fold.model([{name: view.head(refit) for name, view in fitted.items()}])

    @property
    def _lang(self) -> str:
        return self.settings.get("lang", UNKNOWN_LANGUAGE)

    def _authors(self, samples: Iterable[Sample]) -> list[Author]:
        """Keeps only the posts and the language."""
        # Iterating over one of these would give characters or column names.
        if isinstance(samples, str | Mapping) or hasattr(samples, "columns"):
            kind = type(samples).__name__
            raise InputError(f"Expected a list or a column with a sample per author, but got a {kind}.")
        return [
            Author("", sample.lang, sample.posts)
            if isinstance(sample, Author)
            else Author("", self._lang, cast(Any, sample))
            for sample in samples
        ]
