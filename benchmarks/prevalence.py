"""Group shares beside QuaPy's methods: `python -m benchmarks.prevalence`. It needs `pip install quapy`.

Every method gets the same model's probabilities. QuaPy's are fitted on its out-of-fold ones for whole authors, and
get a percentile bootstrap over the group.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from gp_models.prevalence.groups import TextSurvey, from_parts, from_sample
from quapy.method import aggregative
from sklearn.base import BaseEstimator, ClassifierMixin

from benchmarks.common import data, record
from benchmarks.held_out import first_posts, held_out
from pipelines import read_corpus

RUNS = [("en", 0), ("en", 1), ("en", 2), ("es", 0), ("es", 1), ("es", 2)]
SIZE, LABELS, RESAMPLES = 500, 100, 60
TOPICS = {
    "en": "football game beer hair wine dog cat trump music coffee birthday book school christmas movie mum baby car "
    "church science business wedding rugby dress pizza election art health holiday police",
    "es": "fútbol partido cerveza pelo vino perro gato trump música café cumpleaños libro escuela navidad película "
    "mamá bebé gol dios ciencia empresa novio presidente ropa pizza elecciones arte salud vacaciones policía",
}


class Given(ClassifierMixin, BaseEstimator):
    """Its samples are their own probabilities."""

    def __init__(self):
        self.classes_ = np.arange(2)

    def fit(self, probabilities, labels):
        return self

    def predict_proba(self, probabilities):
        return probabilities

    def predict(self, probabilities):
        return probabilities.argmax(axis=1)


def peers(run):
    table = pd.read_csv(run.path / "predictions.csv")
    known = table[["p_female", "p_male"]].to_numpy(), (table["truth"] == "male").to_numpy(int)
    adjusted = {"val_split": None, "solver": "exact-cc"}
    options = {"CC": {}, "PCC": {}, "ACC": adjusted, "PACC": adjusted, "EMQ": {}}
    return {name: getattr(aggregative, name)(Given(), False, **own).fit(*known) for name, own in options.items()}


def mixed_groups(authors, rng, size=SIZE):
    women, men = ([row for row, each in enumerate(authors) if each.label == own] for own in ("female", "male"))
    counts = np.rint(np.linspace(0.05, 0.95, 19) * size).astype(int)
    return [np.concatenate([rng.choice(women, n, False), rng.choice(men, size - n, False)]) for n in counts]


def scenarios(lang, authors, rng):
    """A name, some authors, and groups of their rows."""
    for posts in (100, 20, 5, 1):
        yield f"random, {posts} posts", first_posts(authors, posts), mixed_groups(authors, rng)
    topics, matching, matches = [], [], []
    for word in TOPICS[lang].split():
        pattern = re.compile(rf"\b{word}\b", re.IGNORECASE)
        posts = [tuple(filter(pattern.search, author.posts)) for author in authors]
        if len(rows := np.flatnonzero(list(map(len, posts)))) >= 20:
            topics.append(rows)
            matches.append(len(matching) + np.arange(len(rows)))
            matching += [replace(authors[row], posts=posts[row]) for row in rows]
    yield "authors who used a word", authors, topics
    yield "only the posts with a word", matching, matches
    if lang == "en":
        casino = list(read_corpus(data("tables", "casino.jsonl")))
        yield "casino", casino, [rng.choice(len(casino), SIZE, False) for _ in range(10)]
        yield "casino, 100 labels", casino, [rng.choice(len(casino), SIZE, False) for _ in range(200)]
        pan15 = list(read_corpus(data("pan15", "en")))
        yield "pan15", pan15, mixed_groups(pan15, rng, 76)
    yield "random, 100 labels", authors, [rows for _ in range(5) for rows in mixed_groups(authors, rng)]


def outcomes(profiler, quantifiers, lang, name, authors, groups, rng):
    model, reading = profiler.languages[lang], profiler.read(lang, authors)
    usable, is_male = reading.lengths > 0, np.array([author.label == "male" for author in authors])
    probabilities, survey = np.where(usable[:, None], reading.probabilities, model.prior), TextSurvey(model)
    if "labels" not in name:
        rows = {number: np.cumsum(usable)[own[usable[own]]] - 1 for number, own in enumerate(groups)}
        survey.add(
            [authors[row] for row in np.flatnonzero(usable)], probabilities[usable], reading.lengths[usable], rows
        )
    for number, rows in enumerate(groups):
        found = {"scenario": name, "lang": lang, "truth": 1 - is_male[rows].mean()}
        if "labels" in name:
            ours = from_sample(
                probabilities[rows], np.where(rng.permutation(len(rows)) < LABELS, is_male[rows], -1), number
            )
        else:
            ours = from_parts([(survey.estimate(number, None, number), usable[rows].sum())], (~usable[rows]).sum(), 2)
            for method, quantifier in quantifiers.items():
                samples = [rows, *(rng.choice(rows, len(rows)) for _ in range(RESAMPLES))]
                estimate, *draws = (quantifier.predict(probabilities[each])[0] for each in samples)
                low, high = np.quantile(draws, [0.025, 0.975], method="weibull")
                yield found | {"method": method, "estimate": estimate, "low": low, "high": high, "status": "ok"}
        ends = (
            zip(("estimate", "low", "high"), (ours.shares.estimate, *ours.shares.interval), strict=True)
            if ours.shares
            else ()
        )
        yield found | {"method": "ours", "status": ours.status} | {end: values[0] for end, values in ends}


def summary(rows):
    given = rows[rows["status"] != "withheld"]
    return {
        "groups": len(rows),
        "withheld": 1 - len(given) / len(rows),
        "widened": (rows["status"] == "widened").mean(),
        "error": (given["estimate"] - given["truth"]).abs().mean(),
        "coverage": given["truth"].between(given["low"] - 1e-9, given["high"] + 1e-9).mean(),
        "width": (given["high"] - given["low"]).mean(),
    }


def main():
    rows = []
    for lang, seed in RUNS:
        (run, profiler, authors), rng = held_out(lang, seed=seed), np.random.default_rng(seed)
        for scenario in scenarios(lang, authors, rng):
            rows += outcomes(profiler, peers(run), lang, *scenario, rng)
    table = pd.DataFrame(rows)
    by_method = [
        {"scenario": name, "method": method, "lang": "all", **summary(own)}
        for (name, method), own in table.groupby(["scenario", "method"], sort=False)
    ]
    ours = table[table["method"] == "ours"].groupby(["scenario", "lang"], sort=False)
    record(
        "prevalence",
        by_method + [{"scenario": name, "method": "ours", "lang": lang, **summary(own)} for (name, lang), own in ours],
    )


if __name__ == "__main__":
    main()
