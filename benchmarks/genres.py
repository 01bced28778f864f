"""A model of pan18 on other corpora, beside one trained on each: `python -m benchmarks.genres`."""

import tempfile

import gp_models
import pipelines
from benchmarks.common import CORPORA, data, record
from benchmarks.held_out import held_out
from gp_models.estimates.corpus_likeness import NOTE


def main():
    rows = []
    for corpus, lang in [("pan18", "en"), ("pan15", "en"), ("casino", "en"), ("pan18", "es"), ("pan15", "es")]:
        run, _, authors = held_out(lang)
        own = {}
        if corpus != "pan18":
            authors = list(pipelines.read_corpus(data(CORPORA[corpus]), lang=lang))
            with tempfile.TemporaryDirectory() as folder:
                own["own_model"] = pipelines.train(authors, folder).metrics["languages"][lang]["accuracy"]["text"]
        scores = pipelines.evaluate(run, authors)["languages"][lang]
        figures = {"baseline": scores["majority_baseline"], "accuracy": scores["accuracy"]["text"], **scores["recall"]}
        own["said_unlike"] = gp_models.load(run).predict(authors)["note"].str.contains(NOTE).any()
        rows.append(
            {"corpus": corpus, "lang": lang, **figures, "calibration_error": scores["calibration"]["error"], **own}
        )
    record("genres", rows)


if __name__ == "__main__":
    main()
