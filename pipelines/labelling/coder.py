"""Where a coder's answers go in the table, and how the label that counts follows from all coders' answers."""

import re
from dataclasses import dataclass

from gp_models.errors import InputError
from pipelines.corpus.labels import CODER_PREFIX, agreed_answer
from pipelines.samples.sheet import SampleSheet

# Answers that were given without a name are this coder's, once there are others.
FIRST_CODER = "first"


@dataclass(frozen=True)
class Coder:
    """One without a `name` fills in the label itself, for as long as nobody else has answered."""

    name: str | None

    def __post_init__(self) -> None:
        if self.name is not None and not re.fullmatch(r"\w([\w .-]{0,38}\w)?", self.name):
            raise InputError(f"--coder takes a short name of letters and digits, such as second, not {self.name!r}.")

    def name_in(self, sheet: SampleSheet) -> str | None:
        return self.name or (FIRST_CODER if sheet.labels.coders() else None)

    def answers(self, sheet: SampleSheet) -> dict[str, str]:
        if not (name := self.name_in(sheet)):
            return sheet.labels.final()
        header = sheet.coder_header(name)
        return sheet.labels.by_coder[header[len(CODER_PREFIX) :]] if header else {}

    def join(self, sheet: SampleSheet) -> None:
        """Brings the coders' columns and the label in line, whichever of them people have filled in elsewhere."""
        if not (name := self.name_in(sheet)):
            return
        labels = sheet.labels
        for author_id in labels.by_author:
            answers = labels.answers_for(author_id)
            if labels.is_filled(author_id) and not answers:
                sheet.set(author_id, sheet.add_coder(FIRST_CODER), sheet.cell(author_id, sheet.label_header))
            elif not sheet.cell(author_id, sheet.label_header):
                sheet.set(author_id, sheet.label_header, agreed_answer(answers) or "")
        sheet.add_coder(name)

    def record(self, sheet: SampleSheet, author_id: str, answer: str | None) -> None:
        """None takes the answer back."""
        if not (name := self.name_in(sheet)):
            sheet.set(author_id, sheet.label_header, answer or "")
            return
        header = sheet.add_coder(name)
        answers = sheet.labels.answers_for(author_id)
        is_settled = sheet.labels.final().get(author_id) not in (None, agreed_answer(answers))
        is_first_answer = answers.pop(header[len(CODER_PREFIX) :], None) is None
        sheet.set(author_id, header, answer or "")
        # What people have decided among themselves stays, unless it rested on an answer that is now changed.
        if not (is_settled and answers and is_first_answer):
            sheet.set(author_id, sheet.label_header, agreed_answer(answers | ({name: answer} if answer else {})) or "")
