"""`explain`: the terms of a model, and the reasons for one author's answer. No Ray."""

import copy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import pipelines
from gp_models import Author, InputError
from gp_models.explanation import explain_author, top_terms
from pipelines.demo.corpus import generate_authors
from tests.helpers import fit_profiler, run_cli, write_csv

CUES = {"female": "zebra", "male": "quokka"}


def with_cues(authors):
    return [replace(each, posts=(*each.posts, f"a {CUES[each.label]} came by")) for each in authors]


WOMAN, MAN = with_cues(generate_authors("en", 2, 1, lean=1))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return pipelines.train(generate_authors("en", 80, 0, lean=1.6), tmp_path_factory.mktemp("run"), folds=3)


@pytest.fixture(scope="module", params=["ngram", "nbm", "svm", "multiview", "martinc2018", "ngram+svm"])
def profiler(request):
    return fit_profiler(with_cues(generate_authors("en", 80, 0, lean=1)), request.param)


def test_explain_finds_the_planted_cue_overall_and_in_an_author(profiler):
    best = {}
    for each in top_terms(profiler.languages["en"], 1):
        best.setdefault(each["label"], each["term"])
    assert all(term.strip() in f"a {CUES[label]} came" for label, term in best.items())

    explanation = explain_author(profiler, MAN, 5)
    assert (explanation["for"], explanation["passages"][0]["text"]) == ("male", "a quokka came by")
    assert explanation["passages"][0]["effect"] > 0
    views = {each["view"] for each in explanation["terms"]}
    assert ("windows of chars" in views) == (profiler.recipe.name in ("multiview", "martinc2018"))


def without_inner_biases(head):
    """Biases outside a network's windows belong to no view. Without them, it is exactly the sum of its views."""
    if not hasattr(head, "weights_"):
        return head
    head = copy.copy(head)
    biases = [name for name in head.weights_ if name.endswith("bias") and ".first." not in name]
    head.weights_ = head.weights_ | {name: np.zeros_like(head.weights_[name]) for name in biases}
    head._network = None
    return head


@pytest.mark.parametrize("author", [WOMAN, MAN], ids=["woman", "man"])
def test_the_views_account_for_all_of_the_answer_but_the_calibrations_constant(profiler, author):
    model = profiler.languages["en"]
    heads = {view: without_inner_biases(head) for view, head in model.text_heads[0].items()}
    model = replace(model, text_heads=[heads])
    profiler = replace(profiler, languages={"en": model})
    explanation = explain_author(profiler, author, 5)

    # What the stack says of a text of this length for which every score is zero.
    calibration, lengths = model.stack.calibration, profiler.score_text("en", [author]).lengths
    female, male = calibration.probabilities(np.zeros((1, 2, len(calibration.weights))), lengths)[0]
    constant = np.log(male / female) * (1 if explanation["for"] == "male" else -1)
    views = explanation["views"]
    assert views.pop("baseline") == pytest.approx(constant, abs=1e-3)
    assert sum(views.values()) > 0.2


MEASURE_EXPLAIN = """
import sys
import gp_models, pipelines
from gp_models.core import batches

def peak_megabytes():
    # Not getrusage, whose peak starts from that of the parent process.
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024

# A fiftieth of the real batch, so that a small author stands for a huge one.
batches._MOST_CHARACTERS = 100_000
author = gp_models.Author("long", "en", [f"rain by the river, for day number {day}" for day in range(2500)])
gp_models.load(sys.argv[1]).predict([author])
after_predict = peak_megabytes()
pipelines.explain(sys.argv[1], [author], author="long")
print(peak_megabytes() - after_predict)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak memory")
def test_explaining_a_long_feed_takes_hardly_more_memory_than_predicting_for_it(run):
    done = subprocess.run([sys.executable, "-c", MEASURE_EXPLAIN, run.path], capture_output=True, check=True)
    assert int(done.stdout) < 80


def test_explain_as_a_command_keeps_the_terminal_safe_and_names_mistakes(run, tmp_path):
    corpus = write_csv(tmp_path / "a.csv", [Author("007", "en", ["[bold]rain \x1b[2J river[/bold]"])])
    assert "[bold]rain \\x1b[2J river[/bold]" in run_cli("explain", run.path, corpus, "--author", "007").stdout
    assert "word pairs" in run_cli("explain", run.path).stdout
    with pytest.raises(InputError, match="no authors with the id '7'"):
        pipelines.explain(run, corpus, author="7")
