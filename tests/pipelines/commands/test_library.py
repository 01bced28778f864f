"""The commands as Python functions: no terminal, typed results, and loaded models."""

import json
import logging
from contextlib import contextmanager
from dataclasses import replace
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest

import gp_models
import pipelines
from pipelines.demo.corpus import generate_authors
from tests.helpers import run_cli, write_csv

AUTHORS = [*generate_authors("en", 60, 0, lean=3), gp_models.Author("no-label", "en", "rain")]
NEW = [replace(author, id=f"new-{author.id}") for author in generate_authors("en", 40, 1, lean=3)]


class Recorder(pipelines.Reporter):
    def __init__(self):
        self.events = []

    def warning(self, message):
        self.events.append(message)

    @contextmanager
    def progress(self, title, total, count_done):
        yield
        self.events.append((title, count_done(), total))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return pipelines.train(AUTHORS, tmp_path_factory.mktemp("run"), folds=3)


def test_progress_and_warnings_go_to_the_callers_reporter_and_nothing_is_printed(tmp_path, capfd, caplog):
    pipelines.train(AUTHORS, tmp_path, model="nbm", folds=3, reporter=(reporter := Recorder()))
    assert reporter.events == ["Authors left out because they have no label: 1 (no-label)", ("Folds", 4, 4)]
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


def test_without_a_reporter_warnings_are_logged_even_while_rays_logs_are_off(run, caplog):
    logging.disable(logging.ERROR)
    try:
        pipelines.evaluate(run, [*NEW, AUTHORS[-1]])
    finally:
        logging.disable(logging.NOTSET)
    assert [(record.name, record.levelname) for record in caplog.records] == [("gender_profiler", "WARNING")]


def test_a_loaded_model_gives_what_its_folder_does_and_knows_its_training_authors(run, tmp_path):
    model, mixed = gp_models.load(run), AUTHORS[:10] + NEW
    for call in (
        lambda given: pipelines.evaluate(given, mixed),
        lambda given: pipelines.prevalence(given, mixed),
        lambda given: pipelines.explain(given),
        lambda given: pipelines.explain(given, mixed, author=NEW[0].id),
        lambda given: pipelines.predict(given, mixed, tmp_path / "out.csv"),
    ):
        assert call(model) == call(run.path)
    assert pipelines.prevalence(model, mixed)["overall"]["in_training"] == 10
    assert model.embed is None


def test_an_option_is_a_keyword_in_python_and_a_flag_on_the_command_line(run, tmp_path):
    with pytest.raises(gp_models.InputError, match=r"^`min_confidence=` is a probability"):
        gp_models.load(run).predict(NEW, min_confidence=70)
    corpus = write_csv(tmp_path / "posts.csv", NEW)
    done = run_cli("predict", run.path, corpus, "-o", tmp_path / "out.csv", "--min-confidence", 70)
    assert done.stderr.startswith("Error: --min-confidence is a probability")


def test_every_result_is_json_with_just_the_keys_of_its_type(run, tmp_path):
    (study := tmp_path / "study.yaml").write_text("model: [nbm, nb+svm]")
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/empty.jpg").touch()
    results = [
        (pipelines.check, pipelines.check(AUTHORS)),
        (pipelines.train, run),
        (pipelines.compare, pipelines.compare(NEW, tmp_path / "study", study=study, folds=3, by="lang")),
        (pipelines.predict, pipelines.predict(run, NEW, tmp_path / "out.csv")),
        (pipelines.evaluate, pipelines.evaluate(run, NEW, by="lang")),
        (pipelines.explain, pipelines.explain(run)),
        (pipelines.explain, pipelines.explain(run, NEW, author=NEW[0].id)),
        (pipelines.prevalence, pipelines.prevalence(run, NEW, by="lang")),
        (pipelines.sample, pipelines.sample(NEW, 5, tmp_path / "sample.csv")),
        (pipelines.faces, pipelines.faces(tmp_path / "photos", tmp_path / "faces.csv", detector="haar")),
    ]
    for command, result in results:
        kind = get_type_hints(command)["return"]
        if hasattr(result, "metrics"):
            (kind,), result = get_args(kind), result.metrics
        assert fits(json.loads(json.dumps(result)), kind), command.__name__


def fits(value, kind):
    if is_typeddict(kind):
        hints = get_type_hints(kind)
        has_keys = isinstance(value, dict) and kind.__required_keys__ <= value.keys() <= hints.keys()
        return has_keys and all(fits(value[key], hints[key]) for key in value)
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(fits(value, argument) for argument in arguments)
    if origin in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return isinstance(value, origin) and all(fits(item, arguments[-1]) for item in items)
    return value in arguments if origin is Literal else kind is Any or isinstance(value, kind)
