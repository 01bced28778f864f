"""Every command and Python entry point, beside its peer or floor: `python -m benchmarks.speed [PART ...]`.

The parts are `peer`, `models`, `commands` and `profiles`. The small input is 70 short texts. The large ones are
generated, so nothing was tuned to them.
A command's floor is Python starting and reading the same table with pandas.
"""

import subprocess
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

import gp_models
import pipelines
from benchmarks import pan_winner
from benchmarks.commands import short_texts
from benchmarks.common import data, record, run_command, seconds
from benchmarks.large_corpus import large_corpus
from gp_models.registry import model_names

# The encoder takes half a second for each long author, and ten models are timed, so `models` has a smaller one.
LARGE, LARGE_FOR_MODELS, LARGE_FOR_ENSEMBLE = 3000, 300, 40


def quickest(function, *arguments, rounds=3):
    return min(seconds(function, *arguments) for _ in range(rounds))


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def floor(table):
    return quickest(python, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", table)


def peer(scratch):
    """The peer's times leave out its start and its imports, and its fit is on one fold's training part."""

    def documents(files):
        posts = ([each.text or "" for each in ElementTree.parse(file).iter("document")] for file in files)
        return list(map(pan_winner.document, posts))

    english, model = data("pan18", "en"), pan_winner.pipeline("en")
    labels = {author.id: author.label for author in pipelines.read_corpus(english)}
    files = sorted((english / "text").iterdir())
    (part := scratch / "part/en").mkdir(parents=True)
    for file in files[:2000]:
        (part / file.name).symlink_to(file)
    fit = seconds(model.fit, documents(files[:2700]), [labels[file.stem] for file in files[:2700]])
    trained = run_command("train", english, "-o", scratch / "run", watch_memory=True)
    predict = seconds(lambda: model.predict(documents(files[:2000])))
    ours = np.median([run_command("predict", scratch / "run", part, "-o", scratch / "a.csv").seconds for _ in range(3)])
    yield {
        "what": "train",
        "ours": trained.seconds,
        "peer": fit,
        "ratio": fit / trained.seconds,
        "gigabytes": trained.gigabytes,
    }
    yield {"what": "predict", "ours": ours, "peer": predict, "ratio": predict / ours}

    def peer_on_table():
        feeds = pd.read_csv(table, keep_default_na=False).groupby("author", sort=False)["text"]
        model.predict([pan_winner.document(posts) for _, posts in feeds])

    table = large_corpus(10_000)
    predict, ours = (
        seconds(peer_on_table),
        run_command("predict", scratch / "run", table, "-o", scratch / "a.csv").seconds,
    )
    yield {"what": "predict, 10,000 authors", "ours": ours, "peer": predict, "ratio": predict / ours}

    one = scratch / "one/en"
    one.mkdir(parents=True)
    (one / files[0].name).symlink_to(files[0])
    yield {
        "what": "predict, one author",
        "ours": quickest(run_command, "predict", scratch / "run", one, "-o", scratch / "a.csv"),
    }
    loaded, authors = gp_models.load(scratch / "run"), list(islice(pipelines.read_corpus(english), 50))
    yield {
        "what": "a loaded model, one author",
        "ours": np.median([seconds(loaded.predict, [author]) for author in authors]),
        "peer": np.median([seconds(model.predict, [pan_winner.document(author.posts)]) for author in authors]),
    }
    yield {"what": "--help", "ours": quickest(python, "-m", "pipelines", "--help")}


def models(scratch):
    """Through Python, in this process, with three folds. The peer recipe gets the same calls."""
    small = list(pipelines.read_corpus(short_texts(scratch / "short.csv")))
    large = list(pipelines.read_corpus(large_corpus(LARGE_FOR_MODELS), lang="en"))
    for name in ["peer", *model_names()]:
        for size, authors in (
            ("small", small),
            ("large", large[: LARGE_FOR_ENSEMBLE if name in ("ensemble", "encoder") else None]),
        ):
            samples, labels = [each.posts for each in authors], [each.label for each in authors]
            row = {"model": name, "input": size, "authors": len(authors)}
            if name == "peer":
                samples = list(map(pan_winner.document, samples))
            model = pan_winner.pipeline("en") if name == "peer" else gp_models.create(name, lang=authors[0].lang)
            row |= {"fit": seconds(model.fit, samples, labels), "predict": seconds(model.predict, samples)}
            if name != "peer":
                run, out = scratch / f"{name}-{size}", scratch / "out.csv"
                row["train"] = seconds(partial(pipelines.train, authors, run, model=name, folds=3))
                row["load"], loaded = seconds(gp_models.load, run), gp_models.load(run)
                row["one_author"] = quickest(loaded.predict, authors[:1], rounds=5)
                row["predict_to_file"] = seconds(pipelines.predict, run, authors, out)
                row["evaluate"] = seconds(pipelines.evaluate, run, authors)
                row["explain"] = seconds(partial(pipelines.explain, run, authors, author=authors[0].id))
                row["prevalence"] = seconds(pipelines.prevalence, run, authors)
            yield row


def labelled_sample(table, file):
    pipelines.sample(table, 50, file)
    sample, labels = pd.read_csv(file, dtype=str), {author.id: author.label for author in pipelines.read_corpus(table)}
    sample.assign(gender=sample["author"].map(labels)).to_csv(file, index=False)
    return file


def commands(scratch):
    """As whole commands, with the default model."""
    for size, table, author in ("small", short_texts(scratch / "short.csv"), 0), ("large", large_corpus(LARGE), "a0"):
        run, least, labels = scratch / size, floor(table), labelled_sample(table, scratch / f"{size}-labels.csv")
        calls = {
            "check": ["check", table],
            "sample": ["sample", table, "-n", 50, "-o", scratch / f"{size}.xlsx"],
            "train": ["train", table, "-o", run],
            "predict": ["predict", run, table, "-o", scratch / "out.csv"],
            "evaluate": ["evaluate", run, table, "-o", scratch / "scores"],
            "explain": ["explain", run],
            "explain --author": ["explain", run, table, "--author", author],
            "prevalence": ["prevalence", run, table, "-o", scratch / "shares"],
            "prevalence --labels": [
                "prevalence",
                "general",
                table,
                "--labels",
                labels,
                "-o",
                scratch / f"{size}-study",
            ],
            "regress": ["regress", "general", table, "--labels", labels, "--formula", "words ~ female"],
        }
        for name, arguments in calls.items():
            yield {"command": name, "input": size, "seconds": run_command(*arguments).seconds, "floor": least}


def profiles(scratch):
    """`predict general` with names, bios and languages to identify, beside the same table without."""
    accounts = pd.read_json(data("corpora", "profiles.jsonl"), lines=True)
    for authors, posts in (3000, 100), (20_000, 100), (100_000, 10):
        table = pd.read_csv(large_corpus(authors, posts), keep_default_na=False)
        rounds, rows = np.divmod(table["author"].factorize()[0], len(accounts))
        # Each name is made distinct, since equal ones are looked up once.
        table["name"] = accounts["name"].to_numpy()[rows] + rounds.astype(str)
        table["bio"] = accounts["bio"].to_numpy()[rows]
        table.to_csv(file := scratch / "posts.csv", index=False)
        predict = partial(run_command, "predict", "general", file, "-o", scratch / "out.csv")
        without, with_them = (
            quickest(predict, *options, rounds=2) for options in (["--no-profile", "--lang", "en"], [])
        )
        yield {"authors": authors, "posts": posts, "without": without, "with": with_them, "ratio": with_them / without}


def main():
    parts = {part.__name__: part for part in (peer, models, commands, profiles)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            record(f"speed_{name}", list(parts[name](Path(scratch))))


if __name__ == "__main__":
    main()
