"""The CUDA paths against the CPU's results, and beside plain PyTorch: `python -m benchmarks.gpu`.

It needs no Ray and no download: the pretrained networks get seeded weights, which cost the same as the real ones.
"""

import copy
import io
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.nn.utils.rnn import pad_sequence

from benchmarks.common import data, record, seconds
from benchmarks.network_speed import LARGE_VOCABULARY, time_steps
from benchmarks.seeded_encoder import seeded_encoder
from benchmarks.seeded_retinaface import seeded_network
from gp_models.photos.analyzer import PhotoAnalyzer
from gp_models.photos.clip import SIDE, ImageEncoder, load_tower
from gp_models.photos.retina import RetinaDetector
from gp_models.pretrained.outputs import Pretrained
from gp_models.pretrained.photos import PhotoSettings
from gp_models.recipe import Recipe
from gp_models.text.encoder.embedder import Embedder
from gp_models.text.network.training_loop import predict_logits
from pipelines import read_corpus
from pipelines.demo.corpus import stock_photos

CPU, GPU = torch.device("cpu"), torch.device("cuda")


def rate(function, items):
    function(items)
    return len(items) / seconds(function, items)


def network_rows(authors):
    for model in ("martinc2018", "multiview"):
        (view,) = Recipe.configure(model).text_views
        features, head = view.extractor().extract(authors, Pretrained()), view.head()
        labels = np.array([author.label for author in authors])
        train, test = np.arange(len(authors) - 300), np.arange(len(authors) - 300, len(authors))
        taken = seconds(head.fit, features[train], labels[train])
        on_cpu = predict_logits(copy.deepcopy(head._fitted_network()).cpu(), head.inputs(features[test])).softmax(1)
        difference = np.abs(head.predict_proba(features[test]) - on_cpu.numpy()).max()
        print(model, "accuracy", np.mean(head.classes_[on_cpu.argmax(1)] == labels[test]))
        yield {"what": f"{model}, one fold", "seconds": taken, "difference_from_cpu": difference}


def photo_rows():
    scenes = [np.asarray(Image.open(io.BytesIO(each)).resize((640, 480))) for group in stock_photos() for each in group]
    network = seeded_network(scenes[0])
    with tempfile.NamedTemporaryFile() as file:
        torch.save(network.state_dict(), file.name)
        on_gpu, on_cpu = (RetinaDetector(file.name, 0.9, device, torch.float32) for device in (GPU, CPU))
    pairs = list(zip(on_gpu.detect(scenes), on_cpu.detect(scenes), strict=True))
    assert all(ours.shape == theirs.shape for ours, theirs in pairs)
    network.to(GPU)

    @torch.no_grad()
    def plain_detect(images):
        return [[each.cpu() for each in network(torch.tensor(image).to(GPU).float()[None])] for image in images]

    yield {
        "what": "retinaface, 640x480",
        "per_second": rate(on_gpu.detect, scenes * 32),
        "plain_per_second": rate(plain_detect, scenes * 32),
        "difference_from_cpu": max(np.abs(np.sort(a[:, 4]) - np.sort(b[:, 4])).max(initial=0) for a, b in pairs),
    }

    tower, crops = load_tower(None), [scene[100 : 100 + SIDE, 100 : 100 + SIDE] for scene in scenes]
    expected, encoder = ImageEncoder(copy.deepcopy(tower), CPU, torch.float32).embed(crops), ImageEncoder(tower, GPU)

    @torch.no_grad()
    def plain_embed(images):
        return [tower(torch.tensor(image).to(GPU).permute(2, 0, 1)[None] / 255).cpu() for image in images]

    yield {
        "what": "CLIP",
        "per_second": rate(encoder.embed, crops * 128),
        "plain_per_second": rate(plain_embed, crops * 32),
        "difference_from_cpu": np.abs(encoder.embed(crops) - expected).max(),
    }
    analyzer = PhotoAnalyzer(PhotoSettings.for_detector("retinaface"), on_gpu, encoder)
    assert [each.status for each in analyzer.analyze([*stock_photos()[0], b""])] == ["ok", "ok", "empty file"]


def encoder_row(authors):
    """A seeded network of roberta-base's shape. The plain form pads an author's posts to the longest, in one batch."""
    with tempfile.TemporaryDirectory() as folder:
        files = seeded_encoder(Path(folder), [post for author in authors for post in author.posts])
        on_gpu, on_cpu = (Embedder(files, 6, device, torch.float32) for device in (GPU, CPU))
    feeds = [author.posts for author in authors]

    @torch.no_grad()
    def plain(own):
        for posts in own:
            ids = pad_sequence([torch.tensor(each.ids) for each in on_gpu.tokenizer.encode_batch(list(posts))], True)
            ids = ids[:, :128].to(GPU)
            positions = torch.arange(ids.shape[1], device=GPU).expand_as(ids)
            on_gpu.transformer.last_activations(ids, positions, ids > 0).mean(dim=(0, 1)).cpu()

    return {
        "what": "the encoder, authors",
        "per_second": rate(on_gpu.embed, feeds),
        "plain_per_second": rate(plain, feeds),
        "difference_from_cpu": np.abs(on_gpu.embed(feeds[:4]) - on_cpu.embed(feeds[:4])).max(),
    }


def main():
    authors = list(read_corpus(data("pan18", "en")))
    torch.set_num_threads(1)
    record("gpu_step", [time_steps(authors[:2700], settings, "cuda", rounds=10) for settings in ({}, LARGE_VOCABULARY)])
    rows = list(network_rows(authors))
    torch.set_num_threads(8)
    record("gpu", [*rows, *photo_rows(), encoder_row(authors[:200])])


if __name__ == "__main__":
    main()
