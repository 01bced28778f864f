"""Whether `prevalence`'s intervals hold, over a grid of training sets and groups.

`python -m benchmarks.prevalence_grid [CORPUS ...]` measures these corpora, or all, through `train` and `prevalence`.
Runs and single estimates are kept in the cache folder, and the summary is over all the corpora found there.
"""

import contextlib
import io
import json
import sys
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import pipelines
from benchmarks.common import data, record
from gp_models.system.files import cache_folder

TABLES = "blogs", "persuasion", "parlamint-es", "cowsl2h", "uagec", "profiles"
CORPORA = {f"pan18-{lang}": f"pan18/{lang}" for lang in ("en", "es", "ar")} | {
    name: f"corpora/{name}.jsonl" for name in TABLES
}
# The method was final before it first met these.
KEPT_OUT = "pan18-es", "pan18-ar", "cowsl2h", "uagec", "profiles"
MODELS_BY_SIZE = {"150": 3, "1000": 3, "all": 1}
WOMEN = {"balanced": 0.5, "2% women": 0.02}
# A model is trained on a fifth of each feed, which leaves room for longer ones, or on all of it.
MULTIPLES_BY_FEED = {0.2: (0.5, 1, 2, 5), 1: (0.5, 1)}
OVERLAPS = {"none": 0, "some": 1 / 3, "full": 1}
MOST_HELD_OUT = 400
# An interval this wide holds by saying nothing, so coverage is also given without those.
EMPTY_WIDTH = 0.9
WORK = Path(cache_folder()) / "benchmarks" / "grid"


def shortened(author, part):
    """The first part of a feed: whole posts, or the start of the first."""
    if (posts := part * len(author.posts)) >= 1:
        return replace(author, posts=author.posts[: round(posts)])
    start = author.posts[0][: max(1, int(posts * len(author.posts[0])))]
    return replace(author, posts=(start.rpartition(" ")[0] or start,))


def by_gender(authors, rng):
    shuffled = [authors[row] for row in rng.permutation(len(authors))]
    return [[author for author in shuffled if author.label == label] for label in ("female", "male")]


def split(authors, size, women_share, rng):
    """Training authors, and as many held-out women as men. None where the corpus is too small for this size."""
    women, men = by_gender(authors, rng)
    held = min(MOST_HELD_OUT, len(women) // 3, len(men) // 3)
    most = int(min((len(women) - held) / women_share, (len(men) - held) / (1 - women_share)))
    if size != "all" and most < int(size):
        return None
    count = most if size == "all" else int(size)
    training_women = max(2, round(count * women_share))
    return women[held:][:training_women] + men[held:][: count - training_women], women[:held] + men[:held]


def deal(authors, total, shares, rng):
    """Four groups that share no author: two large and two small, with these shares of women as far as there are any."""
    (women, men), groups = by_gender(authors, rng), []
    for part, share in zip((0.375, 0.375, 0.125, 0.125), shares, strict=True):
        size = int(part * total)
        count = min(int(share * size), len(women))
        groups.append(women[:count] + men[: size - count])
        women, men = women[count:], men[size - count :]
    return groups


def draw_groups(training, held_out, rng):
    groups = {}
    for overlap, part in OVERLAPS.items():
        large, small = rng.uniform(0.02, 0.5, 2)
        shares = large, 1 - large, small, 1 - small
        total = min(len(held_out), len(training) / part) if part else len(held_out)
        parts = zip(
            deal(training, total * part, shares, rng), deal(held_out, total * (1 - part), shares, rng), strict=True
        )
        groups |= {f"{overlap} {number}": known + new for number, (known, new) in enumerate(parts) if known + new}
    return groups


def estimates(run, groups, part):
    """A row per group, and per difference between two groups of one overlap."""
    rows = {}
    for name, members in groups.items():
        for author in members:
            row = {"author": author.id, "text": shortened(author, part).posts, "group": []}
            rows.setdefault(author.id, row)["group"].append(name)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "posts.jsonl")).write_text("\n".join(map(json.dumps, rows.values())))
        result = pipelines.prevalence(run, file, by="group")
    truth = {name: np.mean([author.label == "female" for author in members]) for name, members in groups.items()}
    for group in result["groups"]:
        found = {"kind": "share", "overlap": group["group"].split()[0], "truth": truth[group["group"]]}
        shares = group["shares"]["female"] if group["shares"] else {}
        yield found | {"authors": group["authors"], "status": group["status"], "reason": group["reason"], **shares}
    for pair in result["differences"]:
        if (overlap := pair["group"].split()[0]) == pair["versus"].split()[0]:
            found = {"kind": "difference", "overlap": overlap, "truth": truth[pair["group"]] - truth[pair["versus"]]}
            yield found | pair["shares"]["female"]


def trained(name, training, feed, seed):
    if not (WORK / name / "run.json").exists():
        folds = min(10, sum(author.label == "female" for author in training))
        authors = [shortened(author, feed) for author in training]
        pipelines.train(authors, WORK / name, folds=folds, seed=seed, overwrite=True)
    return WORK / name


def measure(corpus):
    authors = [author for author in pipelines.read_corpus(data(CORPORA[corpus])) if author.posts]
    for size, balance, feed in product(MODELS_BY_SIZE, WOMEN, MULTIPLES_BY_FEED):
        for seed in range(MODELS_BY_SIZE[size]):
            name = f"{corpus} {size} {balance} {feed} {seed}"
            rng = np.random.default_rng(list(name.encode()))
            if not (parts := split(authors, size, WOMEN[balance], rng)):
                continue
            run = trained(name, parts[0], feed, seed)
            cell = {"corpus": corpus, "model": name, "size": size, "balance": balance, "feed": feed}
            rows = []
            for multiple in MULTIPLES_BY_FEED[feed]:
                groups = draw_groups(*parts, rng)
                places = {"run": run} | ({"models/": run / "models"} if multiple == 1 and balance == "balanced" else {})
                for place, folder in places.items():
                    case = cell | {"posts": multiple, "given": place}
                    rows += [case | row for row in estimates(folder, groups, feed * multiple)]
            pd.DataFrame(rows).to_csv(WORK / f"{name}.csv", index=False)


def summary(rows):
    shares, differences = rows[rows["kind"] == "share"], rows[rows["kind"] == "difference"]
    given = shares.dropna(subset="estimate")
    return {
        "models": shares["model"].nunique(),
        "groups": len(shares),
        "withheld": 1 - len(given) / len(shares),
        "coverage": given["holds"].mean(),
        "empty": (given["width"] >= EMPTY_WIDTH).mean(),
        "coverage_not_empty": given["holds"][given["width"] < EMPTY_WIDTH].mean(),
        "median_width": given["width"].median(),
        "error": (given["estimate"] - given["truth"]).abs().mean(),
        "differences": len(differences),
        "difference_coverage": differences["holds"].mean(),
    }


def summarise():
    table = pd.concat(pd.read_csv(file, dtype={"size": str}) for file in sorted(WORK.glob("*.csv")))
    table["holds"] = table["truth"].between(table["low"] - 1e-9, table["high"] + 1e-9)
    table["width"], table["kept_out"] = table["high"] - table["low"], table["corpus"].isin(KEPT_OUT)
    grid, axes = table[table["given"] == "run"], ["size", "balance", "posts", "overlap"]
    # Training authors count with their labels, so overlap flatters a slice. Each is also given without any.
    scopes = {"grid": grid, "no overlap": grid[grid["overlap"] == "none"], "models/": table[table["given"] != "run"]}
    record(
        "prevalence_slices",
        [
            {"scope": scope, "axis": axis, "value": value, **summary(rows)}
            for scope, scoped in scopes.items()
            for axis in [*axes, "corpus", "kept_out"]
            for value, rows in scoped.groupby(axis)
        ],
    )
    record(
        "prevalence_cells", [dict(zip(axes, cell, strict=True)) | summary(rows) for cell, rows in grid.groupby(axes)]
    )
    typical, axes = grid.query("overlap == 'none' and balance == 'balanced' and posts == 1"), ["corpus", "feed", "size"]
    record(
        "prevalence_widths", [dict(zip(axes, key, strict=True)) | summary(rows) for key, rows in typical.groupby(axes)]
    )


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    for corpus in sys.argv[1:] or CORPORA:
        with contextlib.redirect_stderr(io.StringIO()):
            measure(corpus)
    summarise()


if __name__ == "__main__":
    main()
