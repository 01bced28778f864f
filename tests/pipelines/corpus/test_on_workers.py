"""Reading in parts gives what reading from the start does. Here the workers are stood in for, by pickling each job."""

import csv
import json
import pickle
import random
from unittest import mock

import pytest

from gp_models import InputError
from gp_models.system.files import as_path
from pipelines import read_corpus
from pipelines.compute.resources import Pool
from tests.helpers import ROOT

ON_CLUSTER = {"address": "auto"}


@pytest.fixture
def jobs(monkeypatch):
    """Those that were sent to the workers."""
    sent = []

    def run_jobs(function, batches, workload, runtime):
        sent.extend(batches)
        copies = pickle.loads(pickle.dumps([(function, batch) for batch in batches]))
        return [pickle.loads(pickle.dumps(work(batch))) for work, batch in copies]

    monkeypatch.setattr("pipelines.compute.streams.run_jobs", run_jobs)
    monkeypatch.setattr("pipelines.compute.runtime.Runtime.pool", mock.Mock(return_value=Pool(2, 2, 0)))
    monkeypatch.setattr("pipelines.corpus.text_files._BLOCK_BYTES", 301)
    monkeypatch.setattr("pipelines.corpus.rows.on_workers._BLOCKS_PER_PART", 2)
    return sent


def outcome(path, **options):
    try:
        corpus = read_corpus(path, **options)
        return list(corpus), sorted(corpus.problems), corpus.reading, corpus.task
    except InputError as error:
        return str(error)


def write_rows(file, rows, middle=""):
    with file.open("w", newline="", encoding="utf-8") as opened:
        csv.writer(opened).writerows([("author", "text", "gender", "bio", "topic"), *rows[:150]])
        opened.write(middle)
        csv.writer(opened).writerows(rows[150:])
    return file


def random_rows(seed):
    rng, words = random.Random(seed), ["ačiū", "&amp;", '"', ",", "\n", "x" * 90, "\nb,c\n"]
    authors = [rng.randrange(30) for _ in range(300)]
    return [
        (
            f"a{author}" * (row % 50 != 7),
            f"{'RT @b ' * (row % 9 == 0)}{row} {''.join(rng.choices(words, k=rng.randrange(9)))}.",
            ("female", "male")[author % 2] * (row > 40),
            f"bio {row}" * (row > 99),
            f"topic {row}",
        )
        for row, author in enumerate(authors)
    ]


@pytest.mark.parametrize(
    "middle", ["", 'a0,6 foot 2" tall,,,\r\n', 'a0,"never closed\r\n', "a0,one,cell,too,many,!\r\n"]
)
@pytest.mark.parametrize("seed", range(4))
def test_a_csv_file_in_parts(tmp_path, jobs, seed, middle):
    file = write_rows(tmp_path / "posts.csv", random_rows(seed), middle)
    assert outcome(file, **ON_CLUSTER) == outcome(file)
    assert len(jobs) >= 10


@pytest.mark.parametrize(
    "late_keys",
    [{}, {120: {"gender": "female"}}, {120: {"full_text": "whole"}}, {60: {"sex": "f"}, 180: {"gender": "f"}}],
)
def test_json_lines_whose_later_parts_bring_columns(tmp_path, jobs, late_keys):
    records = [{"author": f"a{row % 7}", "text": f"post {row}", **late_keys.get(row, {})} for row in range(200)]
    (file := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert outcome(file, **ON_CLUSTER) == outcome(file)
    assert len(jobs) >= 10


def test_authors_that_go_by_their_row_numbers_are_not_read_in_parts(tmp_path, jobs):
    (file := tmp_path / "posts.csv").write_text("text\n" + "a post\n" * 500)
    assert [author.id for author in read_corpus(file, **ON_CLUSTER)] == [str(row) for row in range(1, 501)]


@pytest.mark.parametrize("export", sorted((ROOT / "tests/exports").iterdir()), ids=lambda file: file.name)
def test_the_files_in_an_object_store_go_to_the_workers_whole(jobs, export):
    folder = as_path(f"memory://{export.stem}{export.suffix[1:]}")
    for name in "first", "second":
        (folder / f"{name}{export.suffix}").write_bytes(export.read_bytes())
    (folder / "users.csv").write_text("user,followers\na,1\n")
    here = outcome(folder)
    # Only the process that read a label knows its line.
    if "is labelled" in here:
        assert "is labelled" in outcome(folder, **ON_CLUSTER)
    else:
        assert outcome(folder, **ON_CLUSTER) == here
    assert len(jobs) >= 3 or export.suffix == ".txt"
