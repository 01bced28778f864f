"""The pages in a real browser, where there is one."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pytest

import pipelines
from pipelines.cli.summaries import show_scores
from pipelines.demo.corpus import generate_authors

LABEL = "<script>document.title='run'</script>$x$"
GROUPS = ("<img src=x onerror=alert(1)>", "šiaurė", "شمال")
AUTHORS = [
    replace(author, label=author.label.replace("female", LABEL), columns={"region": GROUPS[row % 3]})
    for lang in ("ar", "lt")
    for row, author in enumerate(generate_authors(lang, 40, 0, lean=2))
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    run = pipelines.train(AUTHORS, folder / "train", folds=4, by="region")
    pipelines.evaluate(run, AUTHORS, folder / "evaluate", by="region")
    (study := folder / "study.yaml").write_text("model: [ngram, nbm]")
    pipelines.compare(AUTHORS, folder / "compare", study=study, folds=3, by="region")
    return folder


def as_written(file, scratch):
    return file.read_text()


def in_a_browser(file, scratch):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium")
    offline = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
    options = ["--headless", "--disable-gpu", *offline.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *options, f"--user-data-dir={scratch}", "--window-size=1200,900", "--dump-dom", file.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


@pytest.mark.parametrize("read", [as_written, in_a_browser])
@pytest.mark.parametrize("command", ["train", "evaluate", "compare"])
def test_a_report_is_self_contained_and_users_text_stays_text(folder, command, read, tmp_path):
    page = Page(read(folder / command / "report.html", tmp_path))
    assert not page.tags & {"script", "link", "iframe"}
    assert len(page.sources) >= 4
    assert all(source.startswith("data:image/") for source in page.sources)
    sections = [
        "Calibration error",
        "against coverage",
        "number of posts",
        "Top features",
        "AUC",
        "Balanced accuracy",
    ] * (command != "compare")
    for text in (LABEL, *GROUPS, "Confusion", "Recall", "baseline", "not anyone's identity", *sections):
        assert text in page.text


MEASURE = """<script>
document.querySelectorAll("details").forEach(details => details.open = true);
const boxes = [document.documentElement, ...document.querySelectorAll(".table")];
const clipped = boxes.filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText.slice(0, 40));
document.title = `${innerWidth} pixels, ${boxes.length} boxes, clipped: ${JSON.stringify(clipped)}`;
</script>"""


@pytest.fixture(scope="module")
def crowded_folder(tmp_path_factory):
    """With many long labels, and a group whose name has nowhere to break."""
    folder = tmp_path_factory.mktemp("crowded")
    authors = [
        replace(author, label=f"a rather long label number {row % 14}", columns={"topic": "x" * 150 * (row % 2) + "y"})
        for row, author in enumerate(generate_authors("en", 168, 0))
    ]
    pipelines.train(authors, folder / "train", model="nbm", folds=2, by="topic")
    return folder


@pytest.mark.parametrize(
    ("reports", "command"),
    [("folder", "train"), ("folder", "evaluate"), ("folder", "compare"), ("crowded_folder", "train")],
)
def test_no_table_is_clipped_in_a_window_of_1200_pixels(reports, command, request, tmp_path):
    html = (request.getfixturevalue(reports) / command / "report.html").read_text()
    # The page forbids scripts, so the measuring is done in a copy.
    (copy := tmp_path / "copy.html").write_text(re.sub("<meta http-equiv.*", "", html) + MEASURE)
    title = re.search("<title>(.*)</title>", in_a_browser(copy, tmp_path / "profile"))[1]
    assert title == f"1200 pixels, {1 + html.count('<table')} boxes, clipped: []"


def test_a_card_runs_no_label(folder):
    assert "<script>" not in (folder / "train/models/lt/README.md").read_text()


def test_skewed_labels_are_judged_by_auc_in_the_report_the_card_and_the_terminal(tmp_path, capsys):
    authors = generate_authors("en", 380, 0, lean=1.25)
    skewed = [author for row, author in enumerate(authors) if author.label == "female" or row < 120]
    run = pipelines.train(skewed, tmp_path, folds=3)
    scores = run.metrics["languages"]["en"]
    assert scores["interval"]["combined"][0] < scores["majority_baseline"]
    show_scores(run.metrics)
    for text in (
        capsys.readouterr().out,
        *((tmp_path / name).read_text() for name in ("report.html", "models/en/README.md")),
    ):
        assert "not clearly" not in text
        for ends in (scores["auc_interval"], scores["balanced_accuracy_interval"], *scores["recall_interval"].values()):
            assert "{:.3f} to {:.3f}".format(*ends) in text
