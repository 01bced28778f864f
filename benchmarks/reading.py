"""Reading a large table of shuffled posts, beside release 0.1.0: `python -m benchmarks.reading RELEASE_FOLDER`.

RELEASE_FOLDER is a checkout of that release. Each reading is a process of its own, which reads every author.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import data, record
from gp_models.system.files import cache_folder
from pipelines import read_corpus

POSTS, POSTS_EACH, ROWS_AT_ONCE = 3_000_000, 100, 500_000
READ = """
import json, sys, time
from pipelines.corpus import read_corpus
started = time.perf_counter()
posts = sum(len(author.posts) for author in read_corpus(sys.argv[1]))
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(json.dumps({"posts_read": posts, "seconds": time.perf_counter() - started, "gigabytes": peak / 1e6}))
"""


def table(ending, posts):
    """pan18's English posts, each given to a random author. It is kept in the cache folder."""
    file = Path(cache_folder() / "benchmarks" / f"shuffled-{posts}.{ending}")
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        texts = pd.Series([post for author in read_corpus(data("pan18", "en")) for post in author.posts])
        rng = np.random.default_rng(0)
        for start in range(0, posts, ROWS_AT_ONCE):
            authors = rng.integers(posts // POSTS_EACH, size=ROWS_AT_ONCE)
            rows = pd.DataFrame({"author": [f"user{number}" for number in authors]})
            rows["gender"] = np.where(authors % 2, "male", "female")
            rows["text"] = texts.take(rng.integers(len(texts), size=ROWS_AT_ONCE)).to_numpy()
            if ending == "csv":
                rows.to_csv(file, mode="a", header=not start, index=False)
            else:
                rows.to_json(file, mode="a", orient="records", lines=True, force_ascii=False)
    return file


def measured(code_folder, file):
    environment = os.environ | {"PYTHONPATH": str(code_folder)}
    command = [sys.executable, "-c", READ, str(file)]
    return json.loads(
        subprocess.run(command, cwd=code_folder, env=environment, stdout=subprocess.PIPE, check=True).stdout
    )


def main():
    ours, rows = Path(__file__).parents[1], []
    for ending in ("csv", "jsonl"):
        for version, folder, posts in ("0.1.0", sys.argv[1], POSTS), ("ours", ours, POSTS), ("ours", ours, 10 * POSTS):
            rows.append(
                {"format": ending, "posts": posts, "version": version, **measured(folder, table(ending, posts))}
            )
            record("reading", rows)


if __name__ == "__main__":
    main()
