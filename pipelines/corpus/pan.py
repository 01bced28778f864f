"""The folders of the PAN author profiling tasks of 2014 to 2019."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from xml.etree import ElementTree

from upath import UPath

from gp_models.core.author import UNKNOWN_LANGUAGE, Author
from gp_models.core.label_spelling import parse_labels, spelling
from gp_models.errors import InputError
from gp_models.system.files import is_local, map_in_threads, valid_text
from pipelines.corpus.base import Corpus, Problems, Reading, clean, language_code
from pipelines.corpus.label_map import READ_AS_NO_LABEL, LabelMap, parse_label_map
from pipelines.corpus.markup import unescape_entities
from pipelines.corpus.photo_folders import photos_by_author
from pipelines.corpus.text_files import text_lines

_LANG = re.compile(rb"""<author\b[^>]*\blang=["']([A-Za-z]+)""")
_HTML_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_MAX_BYTES, _MAX_DEPTH = 64_000_000, 100


class TruthLine(NamedTuple):
    """`unknown_value` is what the line says for a gender, if that gives no label."""

    label: str | None
    columns: dict[str, str]
    unknown_value: str = ""


Truth = dict[str, TruthLine]


def read_pan(root: UPath, lang: str | None = None, label_map: LabelMap = None) -> Corpus | None:
    """Read one language's folder, or a folder of those, or give None. `lang` only spares reading the others."""
    problems = Problems()
    folders = [_LanguageFolder(root, problems, label_map)]
    if not folders[0].has_authors:
        children = (_LanguageFolder(child, problems, label_map) for child in sorted(root.iterdir()) if child.is_dir())
        folders = [folder for folder in children if folder.has_authors]
    if not folders:
        return None
    if any(folder.lang == lang for folder in folders):
        for folder in folders:
            if folder.lang not in (lang, UNKNOWN_LANGUAGE):
                for author_id in sorted(folder.texts.keys() | photos_by_author(folder.path / "photo", Problems())):
                    problems.add_other_language(folder.lang, author_id)
        folders = [folder for folder in folders if folder.lang in (lang, UNKNOWN_LANGUAGE)]

    def read() -> Iterator[Author]:
        homes: dict[tuple[str, str], UPath] = {}
        for folder in folders:
            for author in folder.authors():
                if (home := homes.setdefault((author.lang, author.id), folder.path)) != folder.path:
                    raise InputError(f"Author {author.id} is in both {home} and {folder.path}. Name one of them.")
                yield author

    return Corpus(
        str(root), read, problems, any((each.path / "photo").is_dir() for each in folders), reading=Reading(["pan"])
    )


@dataclass
class _LanguageFolder:
    path: UPath
    problems: Problems
    label_map: LabelMap

    @cached_property
    def texts(self) -> dict[str, UPath]:
        folder = self.path / "text" if (self.path / "text").is_dir() else self.path
        files = (file for file in folder.iterdir() if file.suffix.lower() == ".xml")
        return {clean(valid_text(file.stem)): file for file in files if not file.name.startswith(".")}

    @property
    def has_authors(self) -> bool:
        return bool(self.texts) or (self.path / "photo").is_dir()

    @cached_property
    def lang(self) -> str:
        """The language of authors whose file names none: the folder's, or else their neighbours'."""
        if re.fullmatch("[A-Za-z]{2}", self.path.name):
            return self.path.name.lower()
        named = (_LANG.search(file.fs.cat_file(file.path, 0, 4096)) for file in sorted(self.texts.values())[:10])
        return next((language_code(match[1].decode()) for match in named if match), UNKNOWN_LANGUAGE)

    def authors(self) -> Iterator[Author]:
        photos = photos_by_author(self.path / "photo", self.problems)
        ids = sorted(self.texts.keys() | photos.keys())
        documents = (map if is_local(self.path) else map_in_threads)(self._read_posts, ids)
        truths: dict[str, Truth | None] = {}
        for author_id, (lang, posts) in zip(ids, documents, strict=True):
            if lang not in truths:
                truths[lang] = self._read_truth(lang, set(ids))
            labels = truths[lang]
            if labels is not None and author_id not in labels:
                self.problems.add("Authors with a file but no truth line", author_id)
            line = (labels or {}).get(author_id, TruthLine(None, {}))
            if line.unknown_value:
                self.problems.add(READ_AS_NO_LABEL, line.unknown_value)
            yield Author(author_id, lang, posts, photos.get(author_id, ()), line.label, line.columns)

    def _read_posts(self, author_id: str) -> tuple[str, tuple[str, ...]]:
        if (file := self.texts.get(author_id)) is None:
            self.problems.add("Authors with photos but no text file", author_id)
            return self.lang, ()
        try:
            root = _parse_xml(file)
        except (ElementTree.ParseError, OSError, ValueError, LookupError) as error:
            self.problems.add("Authors left without text because their XML is unreadable", f"{file.name}: {error}")
            return self.lang, ()
        # Only 2014 names a genre, and only its documents are HTML.
        is_html = "type" in root.attrib
        documents = (node for node in root.iter() if node.tag == "document" or node.tag.endswith("}document"))
        texts = ("".join(node.itertext()) if len(node) else node.text or "" for node in documents)
        posts = tuple(filter(None, (_plain_text(text, is_html) for text in texts)))
        if not posts:
            self.problems.add("Authors whose file holds no text", author_id)
        return language_code(root.get("lang") or self.lang), posts

    def _read_truth(self, lang: str, ids: set[str]) -> Truth | None:
        """Training sets keep the truth inside the language's folder, and test sets beside it."""
        names = (f"{lang}.txt", f"{self.path.name}.txt")
        places = [
            self.path / "truth.txt",
            *(folder / name for folder in (self.path, self.path.parent) for name in names),
        ]
        if (file := next((place for place in places if place.is_file()), None)) is None:
            return None
        labels = parse_truth(file, self.label_map)
        for author_id in sorted(labels.keys() - ids):
            self.problems.add("Truth lines without a file", author_id)
        return labels


class _WithoutDoctype(ElementTree.TreeBuilder):
    def doctype(self, *declaration: str | None) -> None:
        raise ValueError("it has a DOCTYPE, whose entities are never expanded")


def _parse_xml(file: UPath) -> ElementTree.Element:
    with file.open("rb") as opened:
        if opened.seek(0, os.SEEK_END) > _MAX_BYTES:
            raise ValueError(f"it has more than {_MAX_BYTES // 1_000_000} MB, which is the limit")
        opened.seek(0)
        root = ElementTree.fromstring(opened.read().lstrip(b" \t\r\n"), ElementTree.XMLParser(target=_WithoutDoctype()))
    level = [root]
    for _ in range(_MAX_DEPTH):
        if not (level := [child for element in filter(len, level) for child in element]):
            return root
    raise ValueError(f"it is nested more than {_MAX_DEPTH} deep, which is the limit")


def _plain_text(document: str, is_html: bool) -> str:
    if is_html:
        document = _HTML_TAG.sub(" ", document)
    if "&" in document:
        document = unescape_entities(document)
    return document.strip()


def parse_truth(file: UPath, label_map: LabelMap = None) -> Truth:
    lines = list(_truth_fields(file))
    genders = {gender for _, gender, _ in lines}
    # Only 2015 has traits after the age, and its format says that the letters are F and M.
    if any(len(rest) > 1 for _, _, rest in lines):
        genders.add("F")
    meanings = parse_labels(genders, parse_label_map(label_map))
    truth: Truth = {}
    for author_id, gender, rest in lines:
        label, columns = meanings[gender], {"age" if rest[0][:1].isdigit() else "variety": rest[0]} if rest else {}
        earlier = truth.setdefault(author_id, TruthLine(label, columns, "" if label else spelling(gender))).label
        if earlier != label:
            raise InputError(f"{file} labels author {author_id} both {earlier} and {label}. Keep one line.")
    return truth


def _truth_fields(file: UPath) -> Iterator[tuple[str, str, list[str]]]:
    """Each line's id, gender and further fields."""
    for number, line in enumerate(text_lines(file), start=1):
        if line.isspace():
            continue
        author_id, *fields = map(clean, line.split(":::"))
        if not fields:
            raise InputError(f"Line {number} of {file} is not a truth line. Expected <id>:::<gender>.")
        # 2019 says "human" or "bot" before the gender.
        gender, *rest = fields[len(fields) > 1 and fields[0].lower() in ("human", "bot") :]
        yield author_id, gender, rest
