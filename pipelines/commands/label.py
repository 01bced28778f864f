"""`label`: a local page on which people label a sample."""

import shlex
import threading
import webbrowser
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypedDict

import gp_models
from gp_models.core.label_spelling import as_answer
from gp_models.core.task import Task
from gp_models.errors import InputError
from gp_models.registry import BUILT_IN_MODEL
from gp_models.system.files import PathLike
from pipelines.commands.prevalence import result_with_sample
from pipelines.corpus import Authors, as_corpus
from pipelines.corpus.groups import By
from pipelines.corpus.label_map import LabelMap
from pipelines.corpus.options import TableOptions
from pipelines.labelling.app import LabellingPage
from pipelines.labelling.background_scores import BackgroundScores
from pipelines.labelling.coder import FIRST_CODER, Coder
from pipelines.labelling.estimates import Estimates
from pipelines.labelling.profiles import Profiles
from pipelines.labelling.server import LocalServer
from pipelines.labelling.session import Session
from pipelines.reporter import Reporter, plural, say, uses_reporter
from pipelines.samples.coders import Agreement, agreement_of
from pipelines.samples.drawing import Drawing, DrawnSample, design_options
from pipelines.samples.sample_file import SampleFile
from pipelines.samples.sheet import ANSWERS, SampleSheet
from pipelines.shares.results import PrevalenceResult
from pipelines.shares.with_sample import WithSample

DEFAULT_SIZE = 200


class LabellingResult(TypedDict):
    """This coder has `answered` so many of the `sampled` authors, and `labelled` have a label that counts."""

    coder: str | None
    sampled: int
    answered: int
    labelled: int
    agreement: Agreement | None
    output: str
    next_command: str
    problems: list[str]


@uses_reporter
def label(
    corpus: Authors,
    output: PathLike,
    *,
    size: int | None = None,
    coder: str | None = None,
    by: By = None,
    weight: str | None = None,
    seed: int | None = None,
    port: int = 0,
    browser: bool = True,
    on_ready: Callable[[str], None] | None = None,
    author_column: str | None = None,
    label_map: LabelMap = None,
    encoding: str | None = None,
    corpus_arguments: Sequence[str] = (),
    reporter: Reporter | None = None,
) -> LabellingResult:
    """Serves the page until it is closed there, or until Ctrl-C. `on_ready` gets its address, or else it is printed.

    The sample at `output` is drawn if it is not there, and extended to a larger `size`. `author_column`, `label_map`
    and `encoding` are for reading it. `corpus_arguments` name the corpus in the command that the result shows.
    """
    who = Coder(coder)
    with LocalServer(port) as server:
        source = as_corpus(corpus)
        drawing = Drawing(source, output, size, by, weight, seed)
        options = TableOptions(author_column=author_column, label_map=label_map, encoding=encoding)
        file = SampleFile(drawing.destination(overwrite=True).path, options)
        drawn = _drawn_or_continued(drawing, file)
        problems, population = source.problem_log.report(), drawn.order.population
        _refuse_codes(file.read())
        _introduce(who, file.read())
        session = Session(file, population, who)
        progress = session.progress()
        words = [*(corpus_arguments or [source.source]), "--labels", str(output), *design_options(drawn.order.design)]
        command = shlex.join(["gender-profiler", "prevalence", BUILT_IN_MODEL, *words])
        with BackgroundScores(source) as background:
            profiles = Profiles(source, drawn.authors, lambda: session.numbers)
            page = LabellingPage(session, profiles, Estimates(population, background, _result), command, server.stop)
            app = page.app(server.token)
            say(f"{progress['answered']:,} of {progress['total']:,} are answered. Open this page. Ctrl-C ends it.")
            (on_ready or partial(print, flush=True))(server.address)
            if browser:
                # Some browsers return only when they are closed.
                threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
            server.serve(app, background.paused)
    progress, labels = session.progress(), session.labels()
    return {
        "coder": progress["coder"],
        "sampled": progress["total"],
        "answered": progress["answered"],
        "labelled": len(labels.final()),
        "agreement": agreement_of(labels),
        "output": str(file.path),
        "next_command": command,
        "problems": problems,
    }


def _drawn_or_continued(drawing: Drawing, file: SampleFile) -> DrawnSample:
    if not file.path.exists():
        drawn = drawing.write_new(drawing.size or DEFAULT_SIZE, Task().name, overwrite=False)
        say(f"Drew {drawn.added:,} of {plural(drawn.order.design.authors, 'author')} into {file.path}.")
        return drawn
    drawn = drawing.extend(file)
    if drawn.added:
        restored = f", of which {drawn.restored:,} had been deleted" if drawn.restored else ""
        say(f"Added {plural(drawn.added, 'row')} to {file.path}{restored}.")
    return drawn


def _refuse_codes(sheet: SampleSheet) -> None:
    """Labels such as 1 and 0 would disagree with every answer of the page."""
    found = sorted({as_answer(label) for label in sheet.labels.by_author.values() if label})
    if found and not set(found) & set(ANSWERS):
        raise InputError(
            f"{sheet.source} has the labels {', '.join(found[:5])}, which the page does not offer. Pass --label-map "
            f"{','.join(f'{label}=…' for label in found[:5])} with one of {', '.join(ANSWERS)} for each."
        )


def _introduce(coder: Coder, sheet: SampleSheet) -> None:
    """Says whose answers are whose, where that may come as a surprise."""
    others = sheet.labels.coders()
    if coder.name and not others and (count := len(sheet.labels.final())):
        say(f"The {plural(count, 'answer')} without a name now go under the coder {FIRST_CODER}.")
    elif others and not coder.name:
        if not sheet.coder_header(FIRST_CODER):
            raise InputError(
                f"{sheet.source} has the answers of {' and '.join(others)}. Pass --coder with your name, new or not."
            )
        say(f"Going on as the coder {FIRST_CODER}. If that is not you, start again with --coder and your name.")


def _result(analysis: WithSample) -> PrevalenceResult:
    return result_with_sample(gp_models.load(BUILT_IN_MODEL), analysis)
