"""`prevalence`'s two ways from batches of authors to a group's estimate: without labels, and with a labelled sample.

Both keep a few numbers of each author, under the author's row in the corpus.
"""

import shlex
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.errors import InputError
from gp_models.estimates.estimate import Estimate, from_parts
from gp_models.estimates.labelled import NOT_SAMPLED, UNCODED, from_sample
from gp_models.estimates.shares import Shares
from gp_models.estimates.survey import BatchReader, SurveyedBatch, TextSurvey
from gp_models.profiler import Profiler
from gp_models.profiles.pronouns import OTHER, stated_pronouns
from pipelines.corpus.labels import unmatched
from pipelines.shares.coded_sample import CodedSample
from pipelines.shares.results import AuthorCounts
from pipelines.shares.training_record import TrainingRecord
from pipelines.stages.prediction import Batch, Prediction

# Equal serial ids are taken for the same people if this share of them have the label that they had in training.
_SAME_LABELS = 0.9
# Stands for all authors, whatever the groups are called.
EVERYONE = None
# Each author's training label or -1, and by language the other authors' rows and what was read of them.
_Surveyed = tuple[np.ndarray, dict[str, tuple[np.ndarray, SurveyedBatch]]]


class WithoutLabels:
    """Training authors count with their training label, and all others by their text."""

    def __init__(self, prediction: Prediction, seed: int) -> None:
        self._profiler = profiler = prediction.profiler
        self.labels, self._source = profiler.labels, prediction.corpus.source
        self._record = TrainingRecord.open(prediction.profiler.run, self.labels, prediction.corpus.problem_log)
        # Each language has its own seed, since their models' errors are independent.
        self._surveys = {
            lang: TextSurvey(
                model.stack, profiler.training[lang], partial(profiler.score_text, lang), model_seed, bool(self._record)
            )
            for model_seed, (lang, model) in enumerate(profiler.languages.items(), seed * len(profiler.languages))
        }
        self._overall: dict[str, Estimate] = {}
        self._batches: list[np.ndarray] = []

    @property
    def reader(self) -> Callable[[Batch], _Surveyed]:
        """What is done with each batch, on any machine, before `add`."""
        readers = {lang: survey.reader for lang, survey in self._surveys.items()}
        return partial(_survey_batch, self._profiler, self._record, readers)

    def add(self, authors: Sequence[Author], surveyed: _Surveyed) -> None:
        training_labels, languages, numbers = batch = np.full((3, len(authors)), -1, np.int32)
        training_labels[:], by_language = surveyed
        for lang, (rows, of_language) in by_language.items():
            languages[rows] = list(self._surveys).index(lang)
            numbers[rows[of_language.usable]] = self._surveys[lang].add(of_language)
        self._batches.append(batch)

    @cached_property
    def _authors(self) -> np.ndarray:
        """[3, authors]: the training label, the language's survey and the number in it, each -1 where there is none."""
        return np.hstack(self._batches)

    def counts(self, members: np.ndarray) -> AuthorCounts:
        training_labels, _, numbers = self._authors[:, members]
        in_training = int((training_labels >= 0).sum())
        undetermined = int((numbers < 0).sum()) - in_training
        return {"undetermined": undetermined, "labelled": 0, "uncoded": 0, "in_training": in_training}

    def estimate(self, group: Hashable, members: np.ndarray, rng: np.random.Generator) -> Estimate:
        """Call it for the whole corpus first, since each group's estimate uses that one as its population."""
        (training_labels, languages, numbers), parts = self._authors[:, members], []
        if len(known := training_labels[training_labels >= 0]):
            shares = np.bincount(known, minlength=len(self.labels)) / len(known)
            parts.append((Estimate("training labels", Shares.between(shares, shares, shares)), len(known)))
        for index, (lang, survey) in enumerate(self._surveys.items()):
            if len(surveyed := numbers[(languages == index) & (numbers >= 0)]):
                estimate = survey.estimate(group, surveyed, self._overall.get(lang), rng)
                self._overall.setdefault(lang, estimate)
                classes = self._profiler.languages[lang].stack.classes.tolist()
                parts.append((estimate.in_columns(classes, self.labels), len(surveyed)))
        return from_parts(parts, self.counts(members)["undetermined"], len(self.labels))


class WithoutErrorRates(WithoutLabels):
    """The built-in model's errors differ too much from genre to genre to correct for, so every share is withheld."""

    def estimate(self, group: Hashable, members: np.ndarray, rng: np.random.Generator) -> Estimate:
        corpus = shlex.quote(self._source)
        return Estimate.withheld(
            "The built-in model's error rates on this corpus are unknown, so a share needs some labels.",
            f"Run `gender-profiler sample {corpus} -n 200 -o sample.xlsx` and fill in its column gender. "
            "Then run this command again with `--labels sample.xlsx`.",
        )


class WithSample:
    """Estimates from the sample's labels. The model's probabilities only narrow the intervals.

    Training authors get their out-of-fold probabilities.
    """

    def __init__(self, prediction: Prediction, sample: CodedSample) -> None:
        self._prediction, self._sample = prediction, sample
        self.labels = sorted({*prediction.profiler.labels, *filter(None, sample.reached.values())})
        self._record = TrainingRecord.open(prediction.profiler.run, self.labels, prediction.corpus.problem_log)
        self._found_ids: set[str] = set()
        # Each author's place in the draw, and 0 for one outside the sample.
        self.places: list[int] = []
        self._batches: list[tuple[np.ndarray, ...]] = []

    @property
    def reader(self) -> Callable[[Batch], tuple[np.ndarray, ...]]:
        """What is done with each batch, on any machine, before `add`."""
        return partial(_score_batch, self._prediction.profiler, self._record, self.labels)

    def add(self, authors: Sequence[Author], scored: tuple[np.ndarray, ...]) -> None:
        self._batches.append((*scored, np.array(list(map(self._sample_label, authors)))))

    def _sample_label(self, author: Author) -> int:
        key = self._sample.labels.key(author.id)
        if key is None or key not in self._sample.reached:
            self.places.append(0)
            return NOT_SAMPLED
        if key in self._found_ids:
            raise InputError(
                f"{self._sample.labels.source} has a row for {author.id}, but several authors have that id. "
                "Pick one language with --lang."
            )
        self._found_ids.add(key)
        self.places.append(self._sample.places[key])
        return self.labels.index(label) if (label := self._sample.reached[key]) else UNCODED

    @cached_property
    def _authors(self) -> tuple[np.ndarray, ...]:
        """Each author's probabilities, whether they have text, their sample label, and whether they were trained on."""
        self._check_ids()
        probabilities, has_text, rows, same_id_rows, sample_labels = map(
            np.concatenate, zip(*self._batches, strict=True)
        )
        if self._record:
            # A model that was trained on the sample's own sheet has its ids, but all posts in one cell.
            compared = (same_id_rows >= 0) & (sample_labels >= 0)
            if (self._record.labels[same_id_rows] == sample_labels)[compared].sum() > _SAME_LABELS * compared.sum():
                rows = np.where(rows >= 0, rows, same_id_rows)
            probabilities[rows >= 0] = self._record.probabilities[rows[rows >= 0]]
        return probabilities, has_text, sample_labels, rows >= 0

    def _check_ids(self) -> None:
        """Losing some ids, such as all those with a leading zero, may make the sample no longer random."""
        corpus, missing_ids = self._prediction.corpus, sorted(self._sample.reached.keys() - self._found_ids)
        if missing_ids and not (corpus.is_one_language and self._found_ids):
            raise unmatched(self._sample.labels, missing_ids, corpus)
        for author_id in missing_ids:
            corpus.problem_log.add(
                "Sampled authors left out because no author of this language has their id", author_id
            )

    def counts(self, members: np.ndarray) -> AuthorCounts:
        _, has_text, sample_labels, in_training = (column[members] for column in self._authors)
        masks = ~has_text, sample_labels >= 0, sample_labels == UNCODED, in_training
        undetermined, labelled, uncoded, known = np.sum(masks, axis=1).tolist()
        return {"undetermined": undetermined, "labelled": labelled, "uncoded": uncoded, "in_training": known}

    def estimate(self, group: Hashable, members: np.ndarray, rng: np.random.Generator) -> Estimate:
        probabilities, _, sample_labels, in_training = (column[members] for column in self._authors)
        return from_sample(probabilities, sample_labels, in_training, self._sample.deleted, rng)

    def sample_counts(self) -> dict[str, int]:
        """Of the rows that belong to this corpus."""
        return self._sample.counts(self._found_ids)


def _survey_batch(
    profiler: Profiler, record: TrainingRecord | None, readers: Mapping[str, BatchReader], batch: Batch
) -> _Surveyed:
    training_labels, by_language = np.full(len(batch.authors), -1), {}
    for lang, rows in profiler.by_language(batch.authors).items():
        if record:
            known = record.recognise(lang, [batch.authors[row] for row in rows])
            training_labels[rows[known >= 0]] = record.labels[known[known >= 0]]
            rows = rows[known < 0]
        if {FEMALE, MALE} & set(profiler.labels):
            rows = rows[np.array(stated_pronouns([batch.authors[row] for row in rows]), str) != OTHER]
        if len(rows):
            groups = [[EVERYONE, *batch.groups[row]] for row in rows]
            by_language[lang] = rows, readers[lang]([batch.authors[row] for row in rows], groups)
    return training_labels, by_language


def _score_batch(
    profiler: Profiler, record: TrainingRecord | None, labels: list[str], batch: Batch
) -> tuple[np.ndarray, ...]:
    """Each author's probabilities, whether they have text, and their row in training by their posts and by their id."""
    count = len(batch.authors)
    probabilities, has_text = np.zeros((count, len(labels))), np.zeros(count, bool)
    recognised, same_id_rows = np.full((2, count), -1)
    for _, rows, answers in profiler.answers(batch.authors, batch.photos):
        probabilities[rows] = answers.probabilities @ np.equal.outer(answers.classes, labels)
        has_text[rows] = answers.evidence.has_text
    if record:
        for lang, rows in profiler.by_language(batch.authors).items():
            served = [batch.authors[row] for row in rows]
            recognised[rows], same_id_rows[rows] = record.recognise(lang, served), record.rows_by_id(lang, served)
    return probabilities, has_text, recognised, same_id_rows
