import pytest

from gp_models import InputError
from pipelines.search_space import SearchSpace


def load(tmp_path, content, **pinned):
    (tmp_path / "space.yaml").write_text(content)
    return SearchSpace.load(tmp_path / "space.yaml", "multiview", pinned)


@pytest.mark.parametrize("model", ["multiview", "martinc2018"])
def test_the_default_space_holds_each_networks_own_settings(model):
    space = SearchSpace.load("default", model, {})
    assert set(space.text) == {"char_windows", "word_windows", "dropout"}
    kinds = {"fusion": "learned"} if model == "multiview" else {}
    assert space.defaults_in(space.thresholds) == {**kinds, "text_band": 0.2, "min_faces": 2, "agreement": 1}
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


def test_the_classic_space_searches_the_classifiers_unless_one_is_named():
    assert SearchSpace.load("classic", None, {}).recipe({"model": "kstar"}).name == "kstar"
    named = SearchSpace.load("default", "svm", {})
    assert (named.recipe({}).name, set(named.text)) == ("svm", {"features", "weighting", "terms_per_class"})
