"""Face gender, detector quality and speed: `python -m benchmarks.faces [quality|speed]`."""

import json
import sys
import tempfile

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torchvision.ops import box_iou

from benchmarks.common import data, record, seconds
from benchmarks.seeded_retinaface import package_detect_faces, seeded_network
from gp_models.photos.analyzer import PhotoAnalyzer, load_detector
from gp_models.photos.decode import decode, shrink
from gp_models.pretrained.photos import PhotoSettings
from gp_models.system.files import batched

CPU = torch.device("cpu")
# A detection and a labelled box are the same face at this overlap. Haar's boxes are square, and WIDER's are not.
OVERLAP = 0.4
LEAST_FACE_SHARE = 0.04


def contents(folder):
    return {file.name: file.read_bytes() for file in sorted(data("faces", folder).glob("*.jpg"))}


def fairface(analyzer):
    """The labelled face is the one nearest the centre. A portrait with no face found counts as wrong."""
    table, photos = pd.read_csv(data("faces", "fairface", "labels.csv")), contents("fairface")

    def answer(name):
        faces = analyzer.analyze([photos[name]])[0].faces
        centre = np.divide(Image.open(data("faces", "fairface", name)).size, 2)
        if not faces:
            return ""
        nearest = min(faces, key=lambda face: np.linalg.norm(np.reshape(face.box, (2, 2)).mean(axis=0) - centre))
        return "female" if nearest.p_female > 0.5 else "male"

    table["answer"] = table["file"].map(answer)
    table["right"], table["found"] = table["answer"] == table["gender"], table["answer"] != ""
    adults = table[~table["age"].isin(["0-2", "3-9", "10-19"])]
    groups = [*adults.groupby("gender"), *adults.groupby("race"), *table.groupby("age")]
    return [
        {"group": name, "portraits": len(own), "found": own["found"].mean(), "right": own["right"].mean()}
        for name, own in groups
    ]


def wider(analyzer):
    """Recall over faces of at least 4% of the long side, and precision against all labelled faces."""
    labelled, found, large, correct, detections = (
        json.loads(data("faces", "wider", "boxes.json").read_text()),
        0,
        0,
        0,
        0,
    )
    for name, content in contents("wider").items():
        truth = torch.tensor(labelled[name]["boxes_xywh"], dtype=torch.float)
        is_large = truth[:, 2:].amax(dim=1) >= LEAST_FACE_SHARE * max(labelled[name]["size"])
        truth[:, 2:] += truth[:, :2]
        boxes = torch.tensor([face.box for face in analyzer.analyze([content])[0].faces]).reshape(-1, 4)
        same = box_iou(truth, boxes) >= OVERLAP
        found, large = found + same.any(dim=1)[is_large].sum().item(), large + is_large.sum().item()
        correct, detections = correct + same.any(dim=0).sum().item(), detections + len(boxes)
    false_faces = sum(len(analyzer.analyze([each])[0].faces) for each in contents("noface").values())
    return {"recall": found / large, "precision": correct / detections, "faces_in_noface": false_faces}


def quality():
    analyzers = {name: PhotoAnalyzer.load(PhotoSettings.for_detector(name)) for name in ("yunet", "haar")}
    record("face_gender", fairface(analyzers["yunet"]))
    record("detectors", [{"detector": name, **wider(analyzer)} for name, analyzer in analyzers.items()])


def speed():
    """Photos per second on one thread, decoding included. RetinaFace has seeded weights, which cost the same."""
    torch.set_num_threads(1)
    photos, rows = list(contents("wider").values()), []

    def add(name, size, function, count, batch=None):
        inputs = list(batched(photos[:count], batch)) if batch else photos[:count]
        function(inputs[-1])
        rate = count / seconds(lambda: list(map(function, inputs)))
        rows.append({"what": name, "input_size": size, "photos": count, "photos_per_second": rate})

    def pixels(content, side):
        return shrink(decode(content, 2 * side).image, side)

    with tempfile.TemporaryDirectory() as folder:
        network = seeded_network(pixels(photos[0], 640))
        torch.save(network.state_dict(), f"{folder}/retinaface.pth")
        own_call = package_detect_faces()
        add("retina-face's own call", "short side 1024", lambda each: own_call(pixels(each, 9999), model=network), 8)
        for name, count in (("retinaface", 8), ("yunet", 50), ("haar", 50)):
            settings = PhotoSettings.for_detector(name)
            detector = load_detector(settings, folder if name == "retinaface" else None, CPU)
            add(name, "long side 640", lambda each, detector=detector: detector.detect([pixels(each, 640)]), count)
    analyzer = PhotoAnalyzer.load(PhotoSettings.for_detector("yunet"))
    add("yunet and CLIP, crowds", "long side 640", analyzer.analyze, 50, batch=16)
    photos = [file.read_bytes() for file in sorted(data("pan18-photos").glob("*/photo/*/*"))]
    add("yunet and CLIP, PAN's photos", "long side 640", analyzer.analyze, len(photos), batch=16)
    record("photo_speed", rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("quality", "speed"):
        {"quality": quality, "speed": speed}[part]()
