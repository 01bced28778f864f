"""`train` with few labels, scored on the language's other authors: with the head start, and each part alone."""

import tempfile
from itertools import product

import numpy as np
import pandas as pd

import gp_models
import pipelines
from benchmarks.common import data, record

SIZES, DRAWS = {"en": (30, 100, 300, 1000), "es": (100, 300)}, 5


def is_right(model, authors):
    return (model.predict(authors)["gender"] == [author.label for author in authors]).to_numpy()


def trained(authors, head_start):
    with tempfile.TemporaryDirectory() as folder:
        return gp_models.load(pipelines.train(authors, folder, settings={"head_start": head_start}))


def main():
    rows = []
    for lang, sizes in SIZES.items():
        authors = list(pipelines.read_corpus(data("pan18", lang)))
        by_general = is_right(gp_models.load("general"), authors)
        for size, draw in product(sizes, range(DRAWS)):
            order = np.random.default_rng(draw).permutation(len(authors))
            known, others = ([authors[row] for row in part] for part in np.split(order, [size]))
            stacked = trained(known, True)
            rows.append(
                {
                    "lang": lang,
                    "labels": size,
                    "own": is_right(trained(known, False), others).mean(),
                    "general": by_general[order[size:]].mean(),
                    "stacked": is_right(stacked, others).mean(),
                    "kept": "head_start" in stacked.languages[lang].text_heads[0],
                }
            )
            print(rows[-1], flush=True)
    record("head_start", pd.DataFrame(rows).groupby(["lang", "labels"], as_index=False).mean().to_dict("records"))


if __name__ == "__main__":
    main()
