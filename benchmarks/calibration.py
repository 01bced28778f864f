"""Calibration on unseen authors, whole and cut short: `python -m benchmarks.calibration [MODEL ...]`."""

import sys

import pandas as pd

import pipelines
from benchmarks.common import RESULTS, record
from benchmarks.held_out import first_posts, held_out

MODELS = "ngram", "multiview", "nbm", "svm", "nb", "briediene2017", "ibk"


def rows(model, lang):
    run, _, unseen = held_out(lang, model)
    cases = {"whole, cross-fitted": run.metrics["languages"][lang]}
    for posts in (100, 20, 5, 1):
        # Five cuts of each author, since on one the error's own noise is half of what is allowed.
        cuts = [each for start in range(0, 100, max(20, posts)) for each in first_posts(unseen, posts, start)]
        cases[posts] = pipelines.evaluate(run, cuts)["languages"][lang]
    for posts, scores in cases.items():
        figures = {name: scores["calibration"][name] for name in ("error", "noise_floor")}
        yield {"model": model, "lang": lang, "posts": posts, "accuracy": scores["accuracy"]["text"], **figures}


def main():
    file = RESULTS / "calibration.csv"
    table = pd.read_csv(file).to_dict("records") if file.exists() else []
    for model in sys.argv[1:] or MODELS:
        own = [row for lang in (["en", "es", "ar"] if model == "ngram" else ["en"]) for row in rows(model, lang)]
        table = [row for row in table if row["model"] != model] + own
        record("calibration", table)


if __name__ == "__main__":
    main()
