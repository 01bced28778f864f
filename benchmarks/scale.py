"""Large corpora: `python -m benchmarks.scale [train] [predict] [multiview] [faces]`.

Memory is the peak of all processes.
"""

import io
import os
import sys
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.common import data, record, run_command
from benchmarks.large_corpus import large_corpus

SIZES = 3000, 30_000


def row(what, size, *arguments):
    measured = run_command(*arguments, watch_memory=True)
    return {"what": what, "size": size, "seconds": measured.seconds, "gigabytes": measured.gigabytes}


def train(scratch):
    for size in *SIZES, 100_000:
        yield row("train", size, "train", large_corpus(size), "-o", scratch / str(size))


def predict(scratch):
    """Authors of ten posts, with a model of pan18 English."""
    run_command("train", data("pan18", "en"), "-o", run := scratch / "run")
    for size in 100_000, 1_000_000:
        table = large_corpus(size, 10)
        yield row("predict", size, "predict", run, table, "-o", scratch / "out.csv")
        yield row("prevalence", size, "prevalence", run, table, "--by", "region")


def multiview(scratch):
    """Two folds and no refit. Each further fold costs about twice one of these."""
    for size in SIZES:
        options = "--model", "multiview", "--folds", 2, "--set", "final=best_fold"
        yield row("train", size, "train", large_corpus(size), "-o", scratch / str(size), *options)


def faces(scratch):
    """Thumbnails of 128 pixels, one in six a portrait. Bytes after a JPEG's end make each file work of its own."""
    thumbnails = []
    for file in [*sorted(data("faces", "noface").glob("*.jpg")), *sorted(data("faces", "fairface").glob("*.jpg"))[:11]]:
        (image := Image.open(file).convert("RGB")).thumbnail((128, 128))
        image.save(buffer := io.BytesIO(), "JPEG")
        thumbnails.append(buffer.getvalue())
    for size in SIZES:
        os.environ["GP_CACHE"] = str(scratch / f"cache-{size}")
        (folder := scratch / f"photos-{size}").mkdir()
        for number in range(size):
            (folder / f"{number}.jpg").write_bytes(thumbnails[number % len(thumbnails)] + str(number).encode())
        for what in ("faces", "faces again"):
            yield row(what, size, "faces", folder, "-o", scratch / "faces.csv")


def main():
    parts = {part.__name__: part for part in (train, predict, multiview, faces)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            record(f"scale_{name}", list(parts[name](Path(scratch))))


if __name__ == "__main__":
    main()
