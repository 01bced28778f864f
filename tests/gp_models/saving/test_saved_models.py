"""Models that a release saved, fitted on generated text. These files are never written again."""

import json

import numpy as np
import pytest

import gp_models
from gp_models.pretrained.photos import Face, PhotoResult
from gp_models.registry import MODELS
from gp_models.saving.model_folder import FORMAT
from tests.helpers import ROOT

FOLDERS = sorted(each.parent for each in (ROOT / "tests/saved_models").glob("*/*/models"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_it_still_opens_and_gives_the_answers_of_its_day(folder):
    answers = json.loads((folder.parent / "answers.json").read_bytes())
    table = gp_models.load(folder).predict(gp_models.Author("", "lt", posts) for posts in answers["posts"])
    # An encoder computes in bf16 on some processors only.
    tolerance = 0.02 if folder.name == "ensemble" else 1e-5
    assert table["p_female"].tolist() == pytest.approx(answers["p_female"][folder.name], abs=tolerance)


def test_a_learned_fusion_still_opens():
    folder = ROOT / "tests/saved_models/format-2"
    photos = {"photo": PhotoResult.of([Face([0, 0, 1, 1], 1, 0.9)], np.full(512, 0.04))}
    table = gp_models.load(folder / "ngram").predict([gp_models.Author("", "lt", photos=["photo"])], photos)
    assert table["p_female"][0] == pytest.approx(json.loads((folder / "answers.json").read_bytes())["from_one_photo"])


def test_todays_format_has_a_model_of_each_kind():
    assert {folder.name for folder in FOLDERS if folder.parent.name == f"format-{FORMAT}"} == set(MODELS)
