"""RetinaFace with seeded weights, for where the published ones cannot be downloaded."""

import os
import warnings
from unittest import mock

import numpy as np
import torch
from retinaface.model.retinaface_pth_model import RetinaFace


def seeded_network(example, share=0.004):
    """Scaled on an RGB `example`, so that about `share` of its anchors pass the threshold of 0.9."""
    torch.manual_seed(0)
    network, pixels = RetinaFace(), torch.from_numpy(example.astype(np.float32))[None]
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
    with torch.no_grad():
        network(pixels)
        outputs = network.eval()(pixels)
        heads = network.face_rpn_stride32, network.face_rpn_stride16, network.face_rpn_stride8
        for head, probabilities in zip(heads, outputs[::3], strict=True):
            head.cls_score.bias[2:] += np.log(9) - probabilities[..., 2:].logit().quantile(1 - share)
            head.bbox_pred.weight *= 0.3
    return network


def package_detect_faces():
    """The package's own call. Importing it would otherwise silence all warnings for good."""
    with warnings.catch_warnings(), mock.patch.dict(os.environ, DEEPFACE_BACKEND_ENGINE="pytorch"):
        from retinaface.RetinaFace import detect_faces
    return detect_faces
