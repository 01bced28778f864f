"""A labelled sample, set in its corpus: its predictors, its checks, and each group's estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gp_models.core.label_spelling import is_person
from gp_models.errors import InputError
from gp_models.estimates.estimate import ASK_FOR_LABELS, NAME_THE_RUN, Method, Status, status_of
from gp_models.estimates.sampled import checks
from gp_models.estimates.sampled.design import LabelledSample
from gp_models.estimates.sampled.shares import GroupFit, SampleShares
from gp_models.estimates.sampled.working_model import MAIN, SIDE, Predictors, cross_fitted_log_odds
from gp_models.registry import FIRST_NAME, HEAD_START
from pipelines.corpus.labels import DESIGN_COLUMN
from pipelines.samples.coded import CodedSample
from pipelines.samples.coders import agreement_of
from pipelines.samples.joined_draws import withheld_for_design
from pipelines.samples.population import EVERYONE, Population
from pipelines.shares.model_scores import ModelScores
from pipelines.shares.results import AuthorCounts, SampleDesign, SampleFacts
from pipelines.shares.score_columns import score_predictors

# Equal serial ids are taken for the same people if this share of them have the label that they had in training.
_SAME_LABELS = 0.9
# How the predictors are named, besides the views.
MODEL, COLUMN = "model", "column "
_WIDENED = (
    "The interval allows any label for the sampled authors who were skipped, deleted or coded unknown, "
    "since they may differ from the others."
)


@dataclass(frozen=True)
class SampleEstimate:
    """`people` are the shares without organisations and bots, if the sample has any. See `Estimate` for the rest."""

    shares: SampleShares | None
    people: SampleShares | None = None
    reason: str | None = None

    @property
    def status(self) -> Status:
        return status_of(self.shares is not None, self.reason)

    @property
    def method(self) -> Method | None:
        return "labelled sample" if self.shares else None


class WithSample:
    """The classes are the `labels` and, if any author was skipped or coded unknown, one more for those."""

    def __init__(
        self, population: Population, scores: ModelScores, coded: CodedSample, score_columns: Sequence[str] = ()
    ) -> None:
        self.population, self.scores, self._coded, self._score_columns = population, scores, coded, score_columns
        self._numbers = coded.numbers_in(population)
        self.labels = sorted({*scores.labels, *filter(None, map(coded.reached.get, self._numbers))})
        given = map(coded.reached.get, self._numbers)
        targets = np.array([self.labels.index(label) if label else len(self.labels) for label in given], int)
        authors = np.array(list(self._numbers.values()), int)
        chances = coded.chances(list(self._numbers), len(population))
        self.sample = LabelledSample(authors, targets, chances, coded.deleted)
        self._is_uncoded = np.arange(max(len(self.labels), targets.max() + 1)) == len(self.labels)
        self.people = [label for label in self.labels if is_person(label)]
        self._everyone = population.domains[EVERYONE]

    def estimate(self, group: str | None) -> SampleEstimate:
        if refusal := self.refusal(group):
            return SampleEstimate(None, reason=refusal)
        fit = GroupFit(self.population.domains[group], self.sample, self._log_odds)
        if not fit.totals[~self._is_uncoded].any():
            return SampleEstimate(None, reason="No labelled author has any weight here. Label a larger sample.")
        shares, people = SampleShares.of(fit, ~self._is_uncoded, self._is_uncoded), None
        is_people = np.isin(np.arange(len(self._is_uncoded)), [self.labels.index(label) for label in self.people])
        if (
            self.people != self.labels
            and is_people[self.sample.targets[fit.rows]].any()
            and fit.totals[is_people].any()
        ):
            people = SampleShares.of(fit, is_people, self._is_uncoded)
        has_uncoded = self.counts(group)["uncoded"] or self.sample.deleted
        return SampleEstimate(shares, people, _WIDENED if has_uncoded else None)

    def refusal(self, group: str | None) -> str | None:
        """Why the sample can say nothing of a group, and what to do."""
        domain, design = self.population.domains[group], self._coded.design
        if not domain.weights.any():
            return "These rows have no weight, so there is nothing to share."
        if not self.counts(group)["labelled"]:
            return "None of these authors is labelled in the sample. Draw a larger one, or draw it with this --by."
        if self._repeats_the_model:
            return (
                "Every label is the model's own answer, though it expects to err on many of these authors. "
                f"Predictions cannot serve as labels. {NAME_THE_RUN} {ASK_FOR_LABELS}"
            )
        if design and (design.authors == len(self.population) or not design.is_simple):
            return None
        if reason := self._uneven_draws.get(group):
            return reason
        # A model's scores of its own training authors are unlike the rest's, however those were drawn.
        limit = checks.Z_NOT_RANDOM * (1.5 if self._is_trained_on_sample else 1)
        if np.abs(checks.z_of_sample(self._training_view[0], self.sample, domain)).max() > limit:
            return (
                "The labelled authors differ from the others by more than a random sample would. "
                f"{NAME_THE_RUN} {ASK_FOR_LABELS}"
            )
        if np.abs(checks.z_of_sample(self._size_ranks, self.sample, domain)).max() > checks.Z_NOT_RANDOM:
            return (
                "The labelled authors write or weigh more, or less, than a random sample would. If they were drawn "
                f"with --weight or --by, the table needs its column {DESIGN_COLUMN} back. Or: {ASK_FOR_LABELS}"
            )
        return None

    def counts(self, group: str | None) -> AuthorCounts:
        domain = self.population.domains[group]
        is_uncoded = self._is_uncoded[self.sample.targets[self.sample.within(domain)[0]]]
        return {
            "undetermined": int((~self.scores.authors["has_text"].to_numpy()[domain.members]).sum()),
            "labelled": int((~is_uncoded).sum()),
            "uncoded": int(is_uncoded.sum()),
            "in_training": int(self._training_view[1][domain.members].sum()),
        }

    def facts(self) -> SampleFacts:
        """Of the sample's rows that belong to this corpus."""
        design = self._coded.design
        described: SampleDesign = {
            "is_random": self.refusal(EVERYONE) is None,
            "weight": design.weight if design else None,
            "by": list(design.by) if design else [],
            "certain": int((self.sample.chances == 1).sum()),
        }
        return {
            "sample": self._coded.counts(set(self._numbers)),
            "design": described,
            "agreement": agreement_of(self._coded.labels),
            "predictors": list(self._predictors[1]),
        }

    @property
    def predictors(self) -> Predictors:
        return self._predictors[0]

    @cached_property
    def _predictors(self) -> tuple[Predictors, list[str]]:
        """With their names. What learned from the sample is left out: it would look better there than it is."""
        (probabilities, in_training), has_model = self._training_view, not self._is_trained_on_sample
        by_class = np.full((len(probabilities), len(self._is_uncoded)), np.nan)
        if has_model:
            by_class[:, [self.labels.index(label) for label in self.scores.labels]] = probabilities
        predictors, names = Predictors.of(by_class), [MODEL] * has_model
        for header, column in self.scores.views.items():
            view, _, label = str(header).partition(":")
            if view in (FIRST_NAME, HEAD_START):
                is_main = label != "person" and (view == FIRST_NAME or not has_model)
                predictors = predictors.with_columns(column.to_numpy(float)[:, None], MAIN if is_main else SIDE)
            elif has_model:
                predictors = predictors.with_columns(column.mask(in_training).to_numpy(float)[:, None], SIDE)
            else:
                continue
            names.append(view)
        for name in self._score_columns:
            predictors = predictors.with_columns(self._checked_scores(name), MAIN)
        if self.population.weights:
            predictors = predictors.with_columns(self._size_ranks[:, 1:], SIDE)
        return predictors, [*dict.fromkeys(names), *(COLUMN + name for name in self._score_columns)]

    def _checked_scores(self, name: str) -> np.ndarray:
        scores = score_predictors(self.population.rows, name)
        fix = "It must be made for all authors alike, and without the sample's labels."
        if checks.z_of_sample(~np.isnan(scores[:, :1]) * 1.0, self.sample, self._everyone)[0] > checks.Z_NOT_RANDOM:
            raise InputError(f"--score-column {name} is filled in far more often for the sample than for others. {fix}")
        is_coded = ~self._is_uncoded[self.sample.targets]
        if checks.gives_every_label(scores[self.sample.authors[is_coded]], self.sample.targets[is_coded]):
            kind = "Score columns that give every label, which biases the result if they were corrected from the sample"
            self.population.corpus.problem_log.add(kind, name)
        return scores

    @cached_property
    def _log_odds(self) -> np.ndarray:
        return cross_fitted_log_odds(self.predictors, self.sample)

    @cached_property
    def _training_view(self) -> tuple[np.ndarray, np.ndarray]:
        """The model's probabilities, with out-of-fold ones for its training authors, and a mask of those."""
        probabilities, rows = self.scores.probabilities.copy(), self.scores.authors["recognised"].to_numpy()
        if record := self.scores.record:
            # A model that was trained on the sample's own sheet has its ids, but all posts in one cell.
            same_id = self.scores.authors["same_id"].to_numpy()
            compared = (same_id[self.sample.authors] >= 0) & (self._model_targets >= 0)
            is_same = record.labels[same_id[self.sample.authors]] == self._model_targets
            if is_same[compared].sum() > _SAME_LABELS * compared.sum():
                rows = np.where(rows >= 0, rows, same_id)
            probabilities[rows >= 0] = record.probabilities[rows[rows >= 0]]
        return probabilities, rows >= 0

    @cached_property
    def _model_targets(self) -> np.ndarray:
        """The sample's labels as indices among the model's, or -1."""
        return np.append(pd.Index(self.scores.labels).get_indexer(self.labels), -1)[self.sample.targets]

    @cached_property
    def _is_trained_on_sample(self) -> bool:
        """Training authors are scored by other heads than the rest. That offset cancels what the model would gain."""
        probabilities, in_training = self._training_view
        return self.scores.may_have_learned_from_sample and (
            abs(checks.z_of_sample(in_training[:, None] * 1.0, self.sample, self._everyone)[0]) > checks.Z_TRAINED_ON
            or checks.is_surer_of_sample(probabilities, self.sample, self._everyone)
        )

    @cached_property
    def _repeats_the_model(self) -> bool:
        is_coded = ~self._is_uncoded[self.sample.targets]
        probabilities = self._training_view[0][self.sample.authors[is_coded]]
        return not self._is_trained_on_sample and checks.repeats_the_model(probabilities, self._model_targets[is_coded])

    @cached_property
    def _size_ranks(self) -> np.ndarray:
        """Of each author's text, and of their weight."""
        return self.scores.authors[["characters"]].assign(weight=self._everyone.weights).rank(pct=True).to_numpy()

    @cached_property
    def _uneven_draws(self) -> dict[str | None, str]:
        places = np.zeros(len(self.population), int)
        places[self.sample.authors] = [self._coded.places[written_id] for written_id in self._numbers]
        return withheld_for_design(places, {name: domain.members for name, domain in self.population.domains.items()})
