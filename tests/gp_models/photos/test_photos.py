"""With CLIP's real weights, on the photos that matplotlib and scikit-learn ship."""

import io
import json
import os
import sys
from functools import partial
from unittest import mock

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import pipelines
from gp_models import InputError
from gp_models.photos.analyzer import PhotoAnalyzer
from gp_models.photos.face_gender import PROMPT_VECTORS, classify_faces, crop_face
from gp_models.pretrained import weights
from gp_models.pretrained.encoders import EncoderSettings
from gp_models.pretrained.photos import CLIP, YUNET, PhotoSettings
from pipelines.compute.runtime import Runtime
from pipelines.demo.corpus import stock_photos
from pipelines.stages.photos import PhotoCache, photo_digests

(PORTRAIT, MIRRORED), SCENES = stock_photos()
HAAR = PhotoSettings.for_detector("haar")


@pytest.fixture(scope="module")
def analyzer():
    return PhotoAnalyzer.load(HAAR)


def portrait():
    return Image.open(io.BytesIO(PORTRAIT))


def saved(image, format, **options):
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def on_its_side():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(portrait().rotate(90, expand=True), "JPEG", exif=exif)


FORMS = {
    "grey": lambda: saved(portrait().convert("L"), "JPEG"),
    "cmyk": lambda: saved(portrait().convert("CMYK"), "JPEG"),
    "alpha": lambda: saved(portrait().convert("RGBA"), "PNG"),
    "16-bit": lambda: saved(Image.fromarray(np.asarray(portrait().convert("L"), np.uint16) * 257), "PNG"),
    "webp": lambda: saved(portrait(), "WEBP"),
    "heic": lambda: saved(portrait(), "HEIF"),
    "gif": lambda: saved(portrait(), "GIF"),
    "exif rotation": on_its_side,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_photo_shows_the_same_face(analyzer, form):
    clean, other = analyzer.analyze([PORTRAIT, FORMS[form]()])
    assert (other.status, other.female, other.male) == ("ok", 1, 0)
    np.testing.assert_allclose(other.faces[0].box, clean.faces[0].box, atol=10)


def test_boxes_are_in_the_files_own_pixels(analyzer):
    large = portrait().resize((portrait().width * 12, portrait().height * 12))
    small, big = analyzer.analyze([PORTRAIT, saved(large, "JPEG")])
    np.testing.assert_allclose(np.divide(big.faces[0].box, 12), small.faces[0].box, atol=10)


def test_bad_photos_get_a_reason_and_change_nothing_for_their_neighbours(analyzer):
    results = analyzer.analyze([b"", MIRRORED, PORTRAIT[:3000], b"<html>", SCENES[2], PORTRAIT])
    assert [each.status for each in results] == ["empty file", "ok", "truncated or damaged", "not an image", "ok", "ok"]
    assert results[4].faces == []
    assert results[5].faces[0].p_female == pytest.approx(analyzer.analyze([PORTRAIT])[0].faces[0].p_female, abs=2e-4)


def test_clip_rejects_a_box_that_holds_no_person(analyzer):
    flower = Image.open(io.BytesIO(SCENES[2]))
    crops = [crop_face(flower, np.array([110.0, 60, 220, 170])), crop_face(portrait(), np.array([85.0, 55, 195, 175]))]
    assert classify_faces(analyzer._encoder.embed(crops))[0].tolist() == [False, True]


def test_a_crop_at_the_border_holds_only_the_photo():
    assert crop_face(Image.new("RGB", (50, 200), "white"), np.array([0.0, 150, 50, 200])).min() == 255


def test_the_shipped_prompt_vectors_are_what_their_script_makes():
    from safetensors.numpy import load_file

    from gp_models.photos.make_prompts import embed_prompts

    for group, vectors in embed_prompts().items():
        np.testing.assert_allclose(load_file(PROMPT_VECTORS)[group], vectors, atol=1e-4)


def test_faces_writes_a_row_per_file_and_caches_by_content_and_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("GP_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "nuotraukos ąž").mkdir()
    for name, content in {"a.JPG": PORTRAIT, "b.jpg": SCENES[2], "c.jpg": b""}.items():
        (folder / name).write_bytes(content)
    summary = pipelines.faces(folder, tmp_path / "faces.csv", detector="haar")
    assert (tmp_path / "faces.csv").read_text("utf-8-sig").splitlines() == [
        "photo,status,faces,female,male",
        "a.JPG,ok,1,1,0",
        "b.jpg,ok,0,0,0",
        "c.jpg,empty file,0,0,0",
    ]
    assert "c.jpg" in summary["problems"][0]

    pipelines.faces(folder, tmp_path / "faces.parquet", detector="haar")
    pipelines.faces(folder, tmp_path / "faces.jsonl", detector="haar")
    first = json.loads((tmp_path / "faces.jsonl").read_text().splitlines()[0])
    assert first["boxes"][0] == pd.read_parquet(tmp_path / "faces.parquet")["boxes"][0][0].tolist()

    (folder / "a.JPG").rename(folder / "renamed.jpg")
    (folder / "b.jpg").write_bytes(MIRRORED)
    photos = photo_digests([str(folder / name) for name in ("renamed.jpg", "b.jpg", "gone.jpg")], Runtime())
    assert PhotoCache(photos, HAAR, None)[str(folder / "gone.jpg")].status.startswith("unreadable")
    for settings, analyzed in (HAAR, [MIRRORED]), (PhotoSettings("haar", 0, long_side=320), [PORTRAIT, MIRRORED]):
        with mock.patch.object(PhotoAnalyzer, "analyze", autospec=True, side_effect=PhotoAnalyzer.analyze) as analyze:
            PhotoCache(photos, settings, None).fill(Runtime())
        assert [call.args[1] for call in analyze.call_args_list] == [analyzed]


def test_weights_that_cannot_be_had_name_the_file_the_option_and_the_other_detectors(tmp_path, monkeypatch):
    def offline(_):
        raise ConnectionError

    monkeypatch.setattr(weights, "_download", offline)
    with pytest.raises(InputError, match=r"yunet_2023mar\.onnx.*`weights=`.*retinaface.*haar"):
        weights.locate(YUNET, tmp_path)
    (tmp_path / YUNET.file).write_bytes(b"an error page")
    with pytest.raises(InputError, match="SHA-256 differs"):
        weights.locate(YUNET, tmp_path)


def test_weights_are_fetched_at_their_pinned_commit_and_past_a_cache_that_is_read_only(tmp_path, monkeypatch):
    # Nothing can be made below a file, even by root.
    (tmp_path / "file").touch()
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "file/hub"))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download := mock.Mock(side_effect=ConnectionError))
    monkeypatch.delenv("GP_WEIGHTS", raising=False)
    english, multilingual = (EncoderSettings.of("auto", 1, lang) for lang in ("en", "es"))
    for fetch in partial(weights.locate, CLIP), english.locate, multilingual.locate:
        with pytest.raises(InputError, match=r"/tree/[0-9a-f]{40} ") as refusal:
            fetch(None)
        assert f"/tree/{download.call_args.kwargs['revision']} " in str(refusal.value)
        assert download.call_args.kwargs["cache_dir"] == os.path.join(os.environ["GP_CACHE"], "hub")


def test_yunet_finds_the_portraits_face(real_data):
    yunet = PhotoAnalyzer.load(PhotoSettings.for_detector("yunet"), real_data / "weights")
    tiny = saved(Image.new("RGB", (1, 1)), "PNG")
    assert [(each.female, each.male) for each in yunet.analyze([PORTRAIT, SCENES[0], tiny])] == [(1, 0), (0, 0), (0, 0)]


def test_a_download_that_fails_is_tried_once_however_many_photos_there_are(tmp_path, monkeypatch):
    for number in range(5):
        (tmp_path / f"{number}.jpg").write_text(str(number))
    monkeypatch.delenv("GP_WEIGHTS", raising=False)
    monkeypatch.setattr(weights, "_download", download := mock.Mock(side_effect=ConnectionError))
    with pytest.raises(InputError, match=r"retinaface\.pth"):
        pipelines.faces(tmp_path, tmp_path / "faces.csv", detector="retinaface")
    assert download.call_count == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8_stops_nothing(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.jpg")).write_bytes(PORTRAIT + b"new")
    pipelines.faces(tmp_path, tmp_path / "faces.csv", detector="haar")
    assert (tmp_path / "faces.csv").read_text("utf-8-sig").splitlines()[1] == "caf\\udce9.jpg,ok,1,1,0"
