import pandas as pd
import pytest
from scipy.stats import binomtest

from pipelines.metrics import score, wilson_interval


@pytest.mark.parametrize(("right", "total"), [(0, 5), (58, 70), (3000, 3000)])
def test_the_interval_is_wilsons(right, total):
    assert wilson_interval(right, total) == pytest.approx(
        binomtest(right, total).proportion_ci(method="wilson"), abs=1e-6
    )


def test_rescued_and_spoiled_authors_are_counted_by_gender():
    table = pd.DataFrame(
        [
            ["female", "male", "female", "female", 2],
            ["female", "male", "female", "male", 6],
            ["male", "male", "female", "female", 4],
            ["male", "male", "", "male", 0],
        ],
        columns=["truth", "gender_text", "gender_photos", "gender", "faces"],
    )
    scores = score(table, has_photos=True)
    assert scores["photo_effect"] == {
        "rescued": {"female": 1, "male": 0},
        "spoiled": {"female": 0, "male": 1},
        "only_photos_right": {"female": 2, "male": 0},
        "faces_per_author": 3,
        "faces_where_only_photos_right": 4,
    }
    assert (scores["accuracy"]["photos"], scores["coverage"]["photos"]) == (0.5, 0.75)
