"""Several coders' answers, each in a column `coder_NAME` beside the label that counts."""

from collections.abc import Mapping
from typing import TypedDict

from gp_models.core.label_spelling import as_answer
from gp_models.estimates.sampled.agreement import krippendorff_alpha
from pipelines.corpus.labels import UNKNOWN, Labels, agreed_answer


class Agreement(TypedDict):
    """Of the `authors` with answers from several coders. A disagreement is `unsettled` while its label is blank."""

    coders: int
    authors: int
    agreed: int
    unsettled: int
    alpha: float | None
    # Whether all the others have one and the same coder's answer, as when nobody went through them.
    follows_one_coder: bool


def answers_by_author(labels: Labels) -> dict[str, Mapping[str, str]]:
    """Each coder's answer, for the authors who have several."""
    by_author = {author_id: labels.answers_for(author_id) for author_id in labels.by_author}
    return {author_id: answers for author_id, answers in by_author.items() if len(answers) > 1}


def agreement_of(labels: Labels) -> Agreement | None:
    if not (answers := answers_by_author(labels)):
        return None
    disputed = [author_id for author_id, by_coder in answers.items() if not agreed_answer(by_coder)]
    settled = {author_id: _label(labels, author_id) for author_id in disputed if labels.is_filled(author_id)}
    return {
        "coders": len({coder for by_coder in answers.values() for coder in by_coder}),
        "authors": len(answers),
        "agreed": len(answers) - len(disputed),
        "unsettled": len(disputed) - len(settled),
        "alpha": krippendorff_alpha([list(by_coder.values()) for by_coder in answers.values()]),
        "follows_one_coder": bool(settled) and any(settled.items() <= own.items() for own in labels.by_coder.values()),
    }


def overruled(labels: Labels) -> list[str]:
    """The authors whose coders agree on another label than the one that counts."""
    agreed = {author_id: agreed_answer(labels.answers_for(author_id)) for author_id in labels.by_author}
    return [author_id for author_id, answer in agreed.items() if answer and answer != _label(labels, author_id)]


def _label(labels: Labels, author_id: str) -> str:
    return as_answer(labels.by_author[author_id] or UNKNOWN)
