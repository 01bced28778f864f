"""One language's cross-validation -> its part of metrics.json."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipelines.corpus.groups import Groups
from pipelines.scoring import diagnostics, metrics
from pipelines.scoring.intervals import Dependence
from pipelines.stages.second_level import CrossFit


def score_folds(table: pd.DataFrame, fit: CrossFit, members: Sequence[str], groups: Groups | None) -> dict[str, Any]:
    """After a search, all but the folds' own figures are over the authors whom it never saw."""
    dataset, has_photos = fit.dataset, bool(fit.evidence.faces.photos.any())
    by_fold = [metrics.accuracies(rows, has_photos) for _, rows in table.groupby("fold")]
    unseen = ~table["searched"].to_numpy() if "searched" in table else np.ones(len(table), bool)
    posts = np.array([len(row.posts) for row in dataset.rows])
    scored = table.assign(posts=posts[: len(table)])[unseen]
    dependence = Dependence(dataset.leaders, cross_validated=True)

    rows = unseen[dataset.split.row_authors] & (fit.texts.lengths > 0)
    probabilities, targets = fit.probabilities[rows], fit.texts.targets[rows]
    # An author's shortened copies are their twins.
    among_texts = dependence[dataset.split.row_authors[rows]]
    return {
        **metrics.score(scored, has_photos, dependence[unseen]),
        **diagnostics.diagnose(scored, groups, dependence[unseen]),
        "authors": len(table),
        "scored": len(scored),
        "posts": int(posts[: len(table)].sum()),
        "with_photos": int((fit.evidence.faces.photos > fit.evidence.faces.unusable).sum()),
        "fusion": "learned" if fit.learned(fit.recipe) else "rule",
        "folds": by_fold,
        "best_fold": int(np.argmax([fold["text"] or 0 for fold in by_fold])) + 1,
        "by_posts": diagnostics.by_posts(
            posts[rows], probabilities.max(axis=1), probabilities.argmax(axis=1) == targets, among_texts
        ),
        "text_views": _text_views(fit, np.array(members), unseen, dependence[unseen]),
    }


def _text_views(fit: CrossFit, members: np.ndarray, unseen: np.ndarray, dependence: Dependence) -> dict[str, Any]:
    """Each view of a stacked model, as if it were the only one."""
    views, whole = list(dict.fromkeys(members.tolist())), fit.texts.is_whole
    answers = {view: fit.stack(members == view, whole) for view in (views if len(views) > 1 else ())}
    return {
        view: metrics.proportion(
            ((own.argmax(axis=1) == fit.dataset.split.targets) & ~np.isnan(own[:, 0]))[unseen], dependence
        )
        for view, own in answers.items()
    }
