"""Predictions as PAN's scorer reads them: `OUT/<lang>/<id>.xml`."""

from collections.abc import Iterable
from itertools import chain
from xml.etree import ElementTree

import pandas as pd

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.core.batches import author_batches
from gp_models.core.task import ANSWER, PHOTOS_ANSWER, TEXT_ANSWER
from gp_models.profiler import Profiler
from gp_models.stacking.overrides import OTHER_PRONOUNS
from gp_models.system.files import PathLike, files_under, reachable, safe_name, write_atomically
from pipelines.corpus import Corpus
from pipelines.reporter import plural, warn
from pipelines.storage.destination import Destination
from pipelines.storage.earlier_outputs import PAN_ANSWERS
from pipelines.storage.tables import xml_text


class PanDestination(Destination):
    """The scorer crashes on any other file in a language's folder, so all files there are checked."""

    def __init__(self, output: PathLike, profiler: Profiler, corpus: Corpus, overwrite: bool) -> None:
        self.path = reachable(output)
        authors = chain.from_iterable(map(profiler.with_languages, author_batches(corpus)))
        # An author of unknown language goes under that of the model which reads them.
        unknown = profiler.language_for(Author("")) if profiler.serves(Author("")) else UNKNOWN_LANGUAGE
        self._answers = {
            _answer_name(unknown if author.lang == UNKNOWN_LANGUAGE else author.lang, author.id) for author in authors
        }
        self._others = {
            file.relative_to(self.path).as_posix()
            for lang in {name.partition("/")[0] for name in self._answers}
            for file in files_under(self.path / lang)
        } - self._answers
        names = sorted(self._answers | self._others)
        super().__init__(PAN_ANSWERS, self.path, names, [corpus, profiler.folder], overwrite)

    def write_batches(self, batches: Iterable[pd.DataFrame]) -> None:
        """The scorer counts a missing label as wrong, so each attribute holds a best guess where one may be made."""
        with self.writing(sorted(self._answers)):
            for batch in batches:
                likeliest = batch.filter(regex="^p_").idxmax(axis=1).str.removeprefix("p_")
                for row, guess in zip(batch.to_dict("records"), likeliest, strict=True):
                    combined = row[ANSWER] or ("" if row["note"] == OTHER_PRONOUNS else guess)
                    values = {
                        "id": row["author"],
                        "lang": row["lang"],
                        "gender_txt": row[TEXT_ANSWER] or combined,
                        "gender_img": row[PHOTOS_ANSWER] or combined,
                        "gender_comb": combined,
                    }
                    answer = ElementTree.Element("author", {key: xml_text(text) for key, text in values.items()})
                    file = self.path / _answer_name(row["lang"], row["author"])
                    write_atomically(file, ElementTree.tostring(answer, "unicode") + "\n")
        if self._others:
            warn(f"{self.path} also holds {plural(len(self._others), 'earlier file')} besides this corpus's answers.")


def _answer_name(lang: str, author_id: str) -> str:
    return f"{safe_name(lang)}/{safe_name(author_id)}.xml"
