"""One coder's work on a sample. The file is the only state that counts, and is looked at anew for every step."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import RLock
from typing import TypedDict

from gp_models.errors import InputError
from pipelines.corpus.labels import UNKNOWN, Labels
from pipelines.labelling.coder import Coder
from pipelines.samples.coders import answers_by_author
from pipelines.samples.population import Population
from pipelines.samples.sample_file import SampleFile
from pipelines.samples.sheet import SampleSheet
from pipelines.storage.shared_file import is_open_in_spreadsheet


class OutOfDate(Exception):
    """The page asked to change something that is no longer as it shows it."""


class LastAnswer(TypedDict):
    author: int
    answer: str


class Progress(TypedDict):
    """`next` is the first author in the order of the draw whom this coder has not answered."""

    coder: str | None
    answered: int
    total: int
    next: int | None
    last: LastAnswer | None
    is_open_elsewhere: bool


class Disagreement(TypedDict):
    author: int
    id: str
    answers: dict[str, str]
    settled: str | None


@dataclass
class _Journal:
    """What this session wrote, in case a spreadsheet saves an older copy of the file over it."""

    latest: dict[str, str | None] = field(default_factory=dict)
    replaced: dict[str, set[str | None]] = field(default_factory=dict)

    def add(self, author_id: str, old: str | None, new: str | None) -> None:
        # Removed first, so that the entries stay in the order in which they were given.
        self.latest.pop(author_id, None)
        self.latest[author_id] = new
        self.replaced.setdefault(author_id, {None}).add(old)

    def lost_from(self, cells: dict[str, str]) -> dict[str, str]:
        """Any other value than one that we replaced is somebody's correction."""
        return {
            author_id: written
            for author_id, written in self.latest.items()
            if written and cells.get(author_id) in self.replaced[author_id] - {written}
        }


class Session:
    """Authors go by their numbers in the corpus. Any thread may call it."""

    def __init__(self, file: SampleFile, population: Population, coder: Coder) -> None:
        self.file, self._population, self._coder = file, population, coder
        self._lock, self._answers, self._settlements = RLock(), _Journal(), _Journal()
        self._known_sheet: SampleSheet | None = None
        # By number, each author's id in the file, in the order of the draw.
        self._ids: dict[int, str] = {}

    @property
    def numbers(self) -> list[int]:
        """Of the sample's authors."""
        return list(self._ids)

    def progress(self) -> Progress:
        with self._lock:
            return self._progress(self._change())

    def answer(self, author: int, answer: str | None, shown: str | None) -> Progress:
        """`shown` is the answer that the page takes the author to have, and None for one whom it asks about."""

        def record(sheet: SampleSheet) -> None:
            if author not in self._ids or self._coder.answers(sheet).get(self._ids[author]) != shown:
                raise OutOfDate
            self._coder.record(sheet, self._ids[author], answer)

        with self._lock:
            sheet = self._change(record)
            self._answers.add(self._ids[author], shown, answer)
            return self._progress(sheet)

    def settle(self, author: int, label: str, shown: str | None) -> None:
        def record(sheet: SampleSheet) -> None:
            if (author, shown) not in ((case["author"], case["settled"]) for case in self._disagreements(sheet.labels)):
                raise OutOfDate
            sheet.set(self._ids[author], sheet.label_header, label)

        with self._lock:
            self._change(record)
            self._settlements.add(self._ids[author], shown, label)

    def labels(self) -> Labels:
        with self._lock:
            return self._change().labels

    def own_labels(self) -> Labels:
        """As if this coder were the only one, so that nothing that follows from them gives another's answer away."""
        with self._lock:
            sheet = self._known_sheet if self._known_sheet and not self._known_sheet.is_changed else self._change()
            labels, answers = sheet.labels, self._coder.answers(sheet)
        unknown = {author_id for author_id, answer in answers.items() if answer == UNKNOWN}
        by_author = {
            author_id: None if author_id in unknown else answers.get(author_id) for author_id in labels.by_author
        }
        return replace(labels, by_author=by_author, unknown=unknown, by_coder={})

    def disagreements(self) -> list[Disagreement]:
        with self._lock:
            return self._disagreements(self.labels())

    def _disagreements(self, labels: Labels) -> list[Disagreement]:
        answers, final = answers_by_author(labels), labels.final()
        return [
            {"author": number, "id": author_id, "answers": dict(answers[author_id]), "settled": final.get(author_id)}
            for number, author_id in self._ids.items()
            if len(set(answers.get(author_id, {}).values())) > 1
        ]

    def _progress(self, sheet: SampleSheet) -> Progress:
        answers = self._coder.answers(sheet)
        answered = {author_id: number for number, author_id in self._ids.items() if author_id in answers}
        # After a restart, undoing goes back in the order of the draw.
        latest = (author_id for author_id in reversed([*answered, *self._answers.latest]) if author_id in answered)
        last = next(latest, None)
        return {
            "coder": self._coder.name_in(sheet),
            "answered": len(answered),
            "total": len(self._ids),
            "next": next((number for number, author_id in self._ids.items() if author_id not in answers), None),
            "last": {"author": answered[last], "answer": answers[last]} if last else None,
            "is_open_elsewhere": is_open_in_spreadsheet(self.file.path),
        }

    def _change(self, edit: Callable[[SampleSheet], None] = lambda sheet: None) -> SampleSheet:
        def edit_present_file(sheet: SampleSheet) -> None:
            if sheet is not self._known_sheet:
                self._take_over(sheet)
            edit(sheet)

        self._known_sheet = self.file.change(edit_present_file)
        return self._known_sheet

    def _take_over(self, sheet: SampleSheet) -> None:
        """At the start, and whenever another program has saved the file."""
        self._known_sheet = None
        if not sheet.labels.task.is_gender:
            raise InputError(f"The labels in {sheet.source} are not genders, which are all that the page offers.")
        self._ids = {number: author_id for author_id, number in sheet.as_drawn().numbers_in(self._population).items()}
        self._coder.join(sheet)
        for author_id, answer in self._answers.lost_from(self._coder.answers(sheet)).items():
            if author_id in sheet:
                self._coder.record(sheet, author_id, answer)
        for author_id, label in self._settlements.lost_from(sheet.labels.final()).items():
            if author_id in sheet:
                sheet.set(author_id, sheet.label_header, label)
        name = self._coder.name_in(sheet)
        sheet.table.prepare([sheet.label_header, *([sheet.add_coder(name)] if name else [])])
