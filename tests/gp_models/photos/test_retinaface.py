"""Seeded weights: this shows that our loop equals the package's, and nothing about how well either finds faces."""

import copy
import io

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional as F

from benchmarks.seeded_retinaface import package_detect_faces, seeded_network
from gp_models import InputError
from gp_models.photos.retina import RetinaDetector
from pipelines.demo.corpus import stock_photos

PORTRAITS, SCENES = stock_photos()
IMAGES = [np.asarray(Image.open(io.BytesIO(each)).resize((256, 192))) for each in (*PORTRAITS, SCENES[0])]


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    network, file = seeded_network(IMAGES[0], share=0.03), tmp_path_factory.mktemp("weights") / "retinaface.pth"
    torch.save(network.state_dict(), file)
    return network, str(file)


def pad_to_the_stride(_, inputs):
    """The one difference that is meant: our loop adds black below and to the right, so that similar sizes batch."""
    height, width = inputs[0].shape[1:3]
    return F.pad(inputs[0], (0, 0, 0, -width % 32, 0, -height % 32))


def test_our_loop_finds_what_the_packages_own_call_does_whatever_is_in_the_batch(seeded, device):
    network, file = seeded
    network = copy.deepcopy(network)
    network.register_forward_pre_hook(pad_to_the_stride)
    # The first of the odd sizes is padded to that of the others, and the second to one of its own.
    images = [*IMAGES, IMAGES[0][:171, :229], IMAGES[0][:165, :139]]
    found = RetinaDetector(file, 0.9, device, torch.float32).detect(images)
    for image, ours in zip(images, found, strict=True):
        theirs = package_detect_faces()(image[:, :, ::-1].copy(), model=network, allow_upscaling=False).values()
        assert len(ours) == len(theirs) > 3
        np.testing.assert_allclose(ours[:, 4], [face["score"] for face in theirs], atol=1e-3)
        # The package cuts its coordinates to whole pixels.
        np.testing.assert_allclose(ours[:, :4] - 0.5, [face["facial_area"] for face in theirs], atol=0.55)


def test_a_file_of_other_weights_is_refused(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "other.pth")
    with pytest.raises(InputError, match="does not hold retina-face's weights"):
        RetinaDetector(str(tmp_path / "other.pth"), 0.9, torch.device("cpu"))
