"""The files are written by gensim's implementation of fastText."""

import gzip

import numpy as np
import pyarrow as pa
import pytest

import gp_models
from gp_models import InputError
from gp_models.core.keys import positions_in, string_keys
from gp_models.system.files import as_path
from gp_models.text.features.vectors import read_vectors
from pipelines.demo.corpus import generate_authors
from tests.helpers import TINY

AUTHORS = generate_authors("ar", 20, 0, lean=9) + generate_authors("lt", 10, 0)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    fasttext = pytest.importorskip("gensim.models.fasttext", reason="gensim has no wheel for this Python")
    folder = tmp_path_factory.mktemp("vectors")
    sentences = [post.split() for author in AUTHORS for post in author.posts]
    model = fasttext.FastText(sentences, vector_size=12, min_count=1, bucket=500, min_n=1, max_n=4, workers=1)
    fasttext.save_facebook_model(model, str(folder / "ar.bin"))
    model.wv.save_word2vec_format(str(folder / "ar.vec"))
    for name in ("ar.vec", "ar.bin"):
        (folder / f"{name}.gz").write_bytes(gzip.compress((folder / name).read_bytes()))
    return as_path(folder), model.wv


@pytest.mark.parametrize("name", ["ar.vec", "ar.vec.gz", "ar.bin", "ar.bin.gz"])
def test_only_the_wanted_rows_are_read(written, name):
    folder, reference = written
    wanted = ["قهوة", "ačiū", "nematytažodis"]
    vectors = read_vectors(folder / name, wanted)
    # Only a binary model has the pieces to build an unseen word from.
    expected = wanted if ".bin" in name else wanted[:2]
    assert len(vectors.matrix) == len(expected)
    rows = positions_in(vectors.keys, string_keys(pa.array(expected, pa.large_string())))
    np.testing.assert_allclose(vectors.matrix[rows], reference[expected], atol=1e-6)


def test_arabic_starts_from_its_unreversed_words_and_predicts_without_the_file(written, tmp_path):
    folder, reference = written
    (file := tmp_path / "ar.vec").write_bytes((folder / "ar.vec").read_bytes())
    settings = TINY | {"convolution_rate": 0, "vectors": str(tmp_path / "{lang}.vec"), "lang": "ar"}
    model = gp_models.create("martinc2018", **settings).fit(AUTHORS[:20], [each.label for each in AUTHORS[:20]])
    words = model.heads_["multiview"].words_.terms.to_pylist()
    known = [word for word in words if word in reference.key_to_index]
    assert len(known) > 10
    embedding = model.heads_["multiview"].weights_["words.first.embedding"][1:]
    np.testing.assert_allclose(embedding[list(map(words.index, known))], reference[known], atol=1e-6)
    file.unlink()
    assert len(model.predict(AUTHORS)) == len(AUTHORS)


@pytest.mark.parametrize("name", ["ar.vec", "ar.vec.gz", "ar.bin"])
@pytest.mark.parametrize("share", [0, 0.02, 0.3])
def test_a_cut_file_is_refused(written, tmp_path, name, share):
    content = (written[0] / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="Could not read"):
        read_vectors(as_path(tmp_path / name), ["قهوة", "ačiū"])
