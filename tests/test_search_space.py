import numpy as np
import pytest

from gp_models import InputError
from gp_models.fusion import Evidence
from gp_models.photos.vote import FaceCounts
from pipelines.dataset import Split
from pipelines.search_space import SearchSpace
from pipelines.thresholds import search_thresholds


def load(tmp_path, content, **pinned):
    (tmp_path / "space.yaml").write_text(content)
    return SearchSpace.load(tmp_path / "space.yaml", "multiview", pinned)


@pytest.mark.parametrize("model", ["multiview", "martinc2018"])
def test_the_default_space_holds_each_networks_own_settings(model):
    space = SearchSpace.load("default", model, {})
    assert set(space.text) == {"char_windows", "word_windows", "dropout"}
    assert space.defaults_in(space.thresholds) == {"text_band": 0.2, "min_faces": 2, "agreement": 1}
    assert space.recipe(space.defaults_in(space.text)) == space.recipe({})


def test_lists_of_windows_are_read_and_a_pinned_setting_is_not_searched(tmp_path):
    space = load(tmp_path, "char_windows: [[2, 3], 4]\ndropout: [0.1, 0.2]", dropout=0.3)
    assert space.text == {"char_windows": ["2-3", 4]}
    assert space.defaults_in(space.text) is None
    assert space.defaults_in(load(tmp_path, "char_windows: {low: 2, high: 5}").text) is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "expected lines such as"),
        ("dropout: [", "not valid YAML"),
        ("dropuot: [0.1]", "Did you mean dropout"),
        ("dropout: []", "one or more"),
        ("dropout: {low: 0.5, high: 0.1}", "low must be below high"),
        ("dropout: {low: 0.5, high: 1.5}", "dropout cannot be 1.5"),
        ("filters: {low: 8.0, high: 64}", "filters cannot be"),
    ],
)
def test_a_wrong_space_is_refused_before_any_trial(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


@pytest.mark.parametrize("photos_are_right", [True, False])
def test_thresholds_open_to_good_photos_and_close_to_bad_ones(photos_are_right):
    rng, is_male = np.random.default_rng(0), np.arange(400) % 2
    p_male = 1 / (1 + np.exp(-rng.normal(2 * is_male - 1, 1.3)))
    shown_male = is_male if photos_are_right else 1 - is_male
    faces = FaceCounts(np.full(400, 3), np.zeros(400, int), 3 - 3 * shown_male, 3 * shown_male)
    evidence = Evidence(np.column_stack([1 - p_male, p_male]), faces)
    split = Split(np.array(["female", "male"])[is_male], np.zeros(400, int), np.ones(400, bool))
    space = SearchSpace.load("default", "multiview", {})

    def accuracy(thresholds):
        return np.mean(
            space.recipe(thresholds).fusion().decide(evidence, split.classes, split.prior).combined == split.labels
        )

    assert accuracy(search_thresholds(space, [(split, evidence)], 0)) > accuracy({}) + 0.05


def test_the_classic_space_searches_the_classifiers_unless_one_is_named():
    assert SearchSpace.load("classic", None, {}).recipe({"model": "kstar"}).name == "kstar"
    named = SearchSpace.load("default", "svm", {})
    assert (named.recipe({}).name, set(named.text)) == ("svm", {"features", "weighting", "terms_per_class"})
