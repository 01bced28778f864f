"""Models that a release saved, fitted on generated text. These files are never written again."""

import json
from pathlib import Path

import pytest

import gp_models

FOLDERS = sorted(each.parent for each in (Path(__file__).parent / "saved_models").glob("*/*/models"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_it_still_opens_and_gives_the_answers_of_its_day(folder):
    answers = json.loads((folder.parent / "answers.json").read_bytes())
    table = gp_models.load(folder).predict(gp_models.Author("", "lt", posts) for posts in answers["posts"])
    assert table["p_female"].tolist() == pytest.approx(answers["p_female"][folder.name], abs=1e-5)
