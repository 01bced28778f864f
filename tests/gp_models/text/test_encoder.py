"""With a small encoder's real weights."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gp_models
import pipelines
from gp_models import Author, InputError
from gp_models.pretrained.encoders import FILES, EncoderSettings
from gp_models.text.encoder.embedder import Embedder, pack
from pipelines.demo.corpus import generate_authors
from pipelines.stages.embeddings import EmbeddingCache
from tests.helpers import SMALL_ENCODER

REFERENCE = json.loads(Path(__file__).with_name("encoder_answers.json").read_bytes())
SMALL = EncoderSettings(SMALL_ENCODER, 1)


@pytest.mark.parametrize("name", REFERENCE["vectors"])
def test_the_forward_pass_gives_the_reference_outputs(name, device, request):
    if name != SMALL_ENCODER:
        # 1.6 GB of weights, which only those who measure have a use for.
        request.getfixturevalue("real_data")
    files, expected = EncoderSettings(name, 0).locate(None), REFERENCE["vectors"][name]
    for dtype, tolerance in (torch.float32, 1e-5), (torch.bfloat16, 2e-2):
        vector = Embedder(files, REFERENCE["layers"], device, dtype).embed([REFERENCE["posts"]])[0]
        np.testing.assert_allclose(vector[:: REFERENCE["every"]], expected, atol=tolerance)


def test_a_long_post_is_read_to_its_end_and_no_post_is_no_vector():
    start = "rain " * 700
    vectors = Embedder(SMALL.locate(None), 1).embed([[start + "river"], [start + "bridge"], [], [" ", "\ud83d"]])
    assert (vectors[0] != vectors[1]).any()
    assert not vectors[2].any()
    assert np.isfinite(vectors).all()


@given(st.lists(st.lists(st.integers(1, 99), min_size=1, max_size=8), min_size=1))
def test_packing_keeps_every_piece_whole(pieces):
    ids, positions, numbers = pack(pieces, 8)
    unpacked = [ids[numbers == number].tolist() for number in range(1, len(pieces) + 1)]
    assert sorted(unpacked) == sorted(pieces)
    assert positions[numbers == 1].tolist() == list(range(len(unpacked[0])))


def test_the_cache_goes_by_posts_and_encodes_each_author_once(monkeypatch):
    authors = generate_authors("es", 3, 5)
    first = EmbeddingCache()(SMALL, authors)
    monkeypatch.setattr(Embedder, "embed", mock.Mock(side_effect=AssertionError))
    renamed = [replace(each, id="other") for each in authors[::-1]]
    np.testing.assert_array_equal(EmbeddingCache()(SMALL, renamed), first[::-1])
    for settings, own in (replace(SMALL, layers=2), authors), (SMALL, [Author("", posts="new")]):
        with pytest.raises(AssertionError):
            EmbeddingCache()(settings, own)


def test_a_model_with_an_encoder_from_a_folder_finds_it_again_and_takes_no_other(tmp_path):
    (folder := tmp_path / "weights/mine").mkdir(parents=True)
    for name, file in zip(FILES, SMALL.locate(None), strict=True):
        shutil.copy(file, folder / name)
    authors, settings = generate_authors("en", 24, 0, lean=4), {"encoder": str(folder), "encoder_layers": 1}
    run = pipelines.train(authors, tmp_path / "run", model="ensemble", folds=3, settings=settings)
    assert run.metrics["languages"]["en"]["text_views"]["encoder"]["accuracy"] > 0.7
    assert str(tmp_path) not in (run.path / "models/profiler.json").read_text()
    with pytest.raises(InputError, match="`weights=` with the folder that holds mine/"):
        gp_models.load(run).predict(authors)

    pipelines.predict(run, authors, tmp_path / "out.parquet", weights=folder.parent)
    loaded = gp_models.load(run, weights=folder.parent).predict(authors)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), loaded)
    assert "encoder" in pipelines.explain(run, authors, author="en-0001", weights=folder.parent)["views"]
    (folder / "config.json").write_text((folder / "config.json").read_text() + "\n")
    with pytest.raises(InputError, match="not those that this model was trained with"):
        gp_models.load(run, weights=folder.parent).predict(authors)


def test_english_has_an_encoder_of_its_own():
    names = {lang: EncoderSettings.of("auto", 6, lang).name for lang in ("en", "lt", "und")}
    assert names == {"en": "FacebookAI/roberta-base"} | dict.fromkeys(("lt", "und"), "FacebookAI/xlm-roberta-base")
