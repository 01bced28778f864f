"""`demo` and `compare`, by the clock: `python -m benchmarks.commands`. Weights and compiled code are already there."""

import os
import random
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.common import data, record, run_command
from pipelines import read_corpus


def short_texts(file):
    """As in the paper: 32 and 38 texts of about 39 tokens. They are cut from the Seimas speeches, labels at random."""
    words = [post.split() for author in read_corpus(data("tables", "seimas.csv")) for post in author.posts]
    texts = [" ".join(own[:39]) for own in random.Random(0).sample([own for own in words if len(own) >= 39], 70)]
    pd.DataFrame({"author": range(70), "gender": ["female"] * 32 + ["male"] * 38, "text": texts}).to_csv(
        file, index=False
    )
    return file


def main():
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, paper = Path(scratch), ["--study", "briediene2017"]
        os.environ["GP_CACHE"] = str(folder / "cache")
        short, casino = short_texts(folder / "short.csv"), data("tables", "casino.jsonl")
        commands = {
            "demo": ["demo"],
            "compare, the paper's study, 70 texts": ["compare", short, *paper],
            "compare, the default study, 70 texts": ["compare", short],
            "compare, the paper's study, seimas.csv": ["compare", data("tables", "seimas.csv"), *paper],
            "compare, the default study, casino.jsonl": ["compare", casino],
        }
        for number, (name, arguments) in enumerate(commands.items()):
            measured = run_command(*arguments, "-o", folder / str(number))
            rows.append({"command": name, "seconds": measured.seconds})
            if casino in arguments:
                nested = {"model": "nested estimate", **measured.result["languages"]["und"]["nested"]}
                record("study_casino", [*measured.result["results"], nested])
    record("commands", rows)


if __name__ == "__main__":
    main()
