"""A simulation of fusion: `python -m benchmarks.fusion`. No real corpus with enough photos is at hand.

The text scores are real: `ngram`'s out-of-fold ones on pan18. The photos are dealt out to the authors at known rates.
"""

import tempfile

import numpy as np
import pandas as pd

import pipelines
from benchmarks.common import data, record
from gp_models import Author
from gp_models.photos.scenes import Scenes
from gp_models.photos.vote import FaceCounts
from gp_models.pretrained.photos import SCENE_SIZE
from gp_models.stacking.fusion import Evidence, RuleFusion
from gp_models.stacking.learned_fusion import LearnedFusion
from pipelines.compute.options import ComputeOptions
from pipelines.compute.runtime import Runtime
from pipelines.stages.photos import analyzed

CLASSES, PRIOR = np.array(["female", "male"]), np.array([0.5, 0.5])
PHOTOS, FACE_SHARE, REPEATS = 10, 0.4, 5


def accuracies(table, faces, scenes):
    evidence, truth = Evidence(table[["p_female", "p_male"]].to_numpy(), faces), table["truth"].to_numpy(str)
    learned = LearnedFusion.cross_fit(evidence, scenes, (truth == "male") * 1, table["fold"].to_numpy(), CLASSES)[1]
    rule = RuleFusion().decide(evidence, CLASSES, PRIOR)
    views = {
        "text": rule.text,
        "vote": rule.photos,
        "photos": learned.photos,
        "rule": rule.combined,
        "learned": learned.combined,
    }
    return {view: np.mean(answers == truth) for view, answers in views.items()}


def simulated(table, agreement, rng):
    """Each face has its author's gender at this rate. A fifth of the authors have no photos, and scenes are noise."""
    photos = PHOTOS * (rng.random(len(table)) > 0.2)
    total = rng.binomial(photos, FACE_SHARE)
    female = rng.binomial(total, np.where(table["truth"] == "female", agreement, 1 - agreement))
    noise = rng.normal(size=(len(table), SCENE_SIZE)).astype(np.float32)
    return accuracies(table, FaceCounts(photos, 0 * photos, female, total - female), Scenes(noise, photos))


def from_real_photos(table, agreement, results, pools, rng, with_faces):
    """Portraits have their author's gender at this rate. Each fold draws on photos that no other has."""
    authors = []
    for truth, fold in zip(table["truth"], table["fold"], strict=True):
        shares = FACE_SHARE * np.array([agreement, 1 - agreement])
        kinds = rng.choice(
            [truth, "male" if truth == "female" else "female", "other"], PHOTOS, p=[*shares, 1 - FACE_SHARE]
        )
        authors.append(Author("", photos=[rng.choice(pools[kind][fold - 1 :: 10]) for kind in kinds]))
    faces = FaceCounts.of(authors, results)
    return accuracies(
        table, faces if with_faces else FaceCounts(faces.photos, *[0 * faces.photos] * 3), Scenes.of(authors, results)
    )


def main():
    with tempfile.TemporaryDirectory() as run:
        table = pd.read_csv(pipelines.train(data("pan18", "en"), run).path / "predictions.csv")
    portraits = pd.read_csv(data("faces", "fairface", "labels.csv"))
    pools = {
        label: [str(data("faces", "fairface", name)) for name in own["file"]]
        for label, own in portraits.groupby("gender")
    }
    pools["other"] = sorted(map(str, data("faces", "noface").glob("*.jpg")))
    with Runtime() as runtime:
        results = dict(analyzed([path for pool in pools.values() for path in pool], ComputeOptions(), runtime))
    rng, rows = np.random.default_rng(0), []
    cases = {
        "simulated faces": lambda rate: simulated(table, rate, rng),
        "real photos": lambda rate: from_real_photos(table, rate, results, pools, rng, with_faces=True),
        "real photos, whole only": lambda rate: from_real_photos(table, rate, results, pools, rng, with_faces=False),
    }
    for name, case in cases.items():
        for agreement in (0.5, 0.6, 0.7, 0.8, 0.9):
            runs = pd.DataFrame([case(agreement) for _ in range(REPEATS)])
            worst = (runs["learned"] - runs["text"]).min()
            rows.append({"case": name, "agreement": agreement, **runs.mean(), "worst_gain_over_text": worst})
    record("fusion", rows)


if __name__ == "__main__":
    main()
