"""One contract for every view in the registry, and the architecture page's example of a new one."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pytest

import gp_models
import pipelines
from gp_models import Author, registry
from gp_models.pretrained.outputs import Pretrained
from gp_models.pretrained.photos import Face, PhotoResult
from gp_models.recipe import Recipe
from gp_models.saving.serialization import dump, parse
from gp_models.view import ArrayFeatures, Extractor, Head, View
from pipelines.demo.corpus import generate_authors
from pipelines.storage.job_results import StoredResult
from tests.helpers import ROOT, tiny

AUTHORS = [
    replace(author, photos=[author.id], name="Anna" if author.label == "female" else "John", bio=author.posts[0])
    for author in generate_authors("en", 30, 0, lean=4)
]
STRANGERS = [*generate_authors("es", 9, 1), Author("silent")]
LABELS, RNG = [author.label for author in AUTHORS], np.random.default_rng(0)
PRETRAINED = Pretrained(
    {author.id: PhotoResult.of([Face([0, 0, 1, 1], 1, RNG.random())], RNG.normal(size=512)) for author in AUTHORS}
)


@pytest.fixture(scope="module", params=[*registry.TEXT_VIEWS, *registry.OTHER_VIEWS])
def view(request):
    model = request.param if request.param in registry.TEXT_VIEWS else "ngram"
    return next(view for view in Recipe.configure(model, tiny(model)).views if view.name == request.param)


def extract(view, authors):
    return view.extractor("en").extract(authors, PRETRAINED)


@pytest.fixture(scope="module")
def head(view):
    return view.head().fit(extract(view, AUTHORS), LABELS)


def test_an_author_with_nothing_has_no_evidence(view):
    authors = [AUTHORS[0], Author("silent", posts=[" "])]
    assert (view.extractor("en").evidence(authors, extract(view, authors)) > 0).tolist() == [True, False]


def test_a_head_is_blind_to_authors_that_were_only_extracted_with_its_own(view, head):
    features = extract(view, STRANGERS + AUTHORS)
    fitted = view.head().fit(features[len(STRANGERS) + np.arange(len(AUTHORS))], LABELS)
    np.testing.assert_array_equal(fitted.scores(features[np.arange(10)]), head.scores(extract(view, STRANGERS)))


def test_features_that_a_worker_stored_give_the_same_scores(view, head, tmp_path):
    features = view.extractor("en").extract_for_training(AUTHORS[:3] + STRANGERS, PRETRAINED)
    (result := StoredResult(str(tmp_path), "job")).write({"features": features.as_shard()})
    stored, expected = result.loader("features")(), head.scores(extract(view, AUTHORS[:3] + STRANGERS))
    np.testing.assert_array_equal(head.scores(stored), expected)


def test_a_stored_head_gives_the_same_scores(view, head):
    features = extract(view, AUTHORS[:3] + STRANGERS)
    np.testing.assert_array_equal(
        view.head().restore(parse(dump(head.state()))).scores(features), head.scores(features)
    )


def test_the_architecture_pages_new_view_is_one_file_and_one_line(tmp_path, monkeypatch):
    page = (ROOT / "docs/architecture.md").read_text()
    source, line = re.findall(r"```python\n(.*?)```", page[page.index("## Adding a view") :], re.DOTALL)[:2]
    assert source.startswith("# gp_models/text/centroid.py")
    (tmp_path / "centroid.py").write_text(source)
    monkeypatch.setattr("gp_models.text.__path__", [*gp_models.text.__path__, str(tmp_path)])
    ((name, place),) = eval(f"{{{line}}}").items()
    monkeypatch.setitem(registry.TEXT_VIEWS, name, place)

    authors, new = generate_authors("en", 60, 0, lean=4), generate_authors("en", 40, 1, lean=4)
    for model in "centroid", "ngram+centroid":
        run = pipelines.train(authors, tmp_path / model, model=model, folds=3, settings={"terms": 300})
        assert pipelines.evaluate(run, new)["languages"]["en"]["accuracy"]["text"] > 0.8
    assert run.metrics["languages"]["en"]["text_views"]["centroid"]["accuracy"] > 0.8
    assert "centroid" in pipelines.explain(run, new, author=new[0].id)["views"]


@dataclass(frozen=True)
class Endings(ArrayFeatures):
    has_name: np.ndarray
    ends_in_a: np.ndarray


@dataclass
class EndingExtractor(Extractor):
    source = "name"

    def extract(self, authors, pretrained):
        names = [author.columns.get("name", "") for author in authors]
        return Endings(np.array(names) != "", np.array([name.endswith("a") for name in names]))

    def evidence(self, authors, features):
        return features.has_name * 1


@dataclass
class EndingHead(Head):
    def scores(self, features):
        return np.outer(features.ends_in_a - 0.5, [1, -1])[:, :, None]


ENDING = View("A name's last letter.", EndingExtractor, EndingHead)


def test_a_view_of_something_else_needs_no_training_and_may_be_absent(tmp_path, monkeypatch):
    monkeypatch.setitem(registry.OTHER_VIEWS, "ending", f"{__name__}:ENDING")
    names = {"female": "xa", "male": "xo"}
    authors = generate_authors("en", 120, 0, lean=1)
    authors[:80] = [replace(author, columns={"name": names[author.label]}) for author in authors[:80]]
    run = pipelines.train(authors, tmp_path, folds=3)
    accuracy = run.metrics["languages"]["en"]["accuracy"]
    assert accuracy["combined"] > accuracy["text"] + 0.2

    model = gp_models.load(run)
    assert list(model.languages["en"].other_heads) == ["ending"]
    table = model.predict([Author("only a name", columns={"name": "xa"}), authors[-1], Author("nothing")])
    assert table["gender"].tolist() == ["female", table["gender_text"][1], ""]
    assert (table["note"][0], set(table["gender_photos"])) == ("no text: answered from the name", {""})
