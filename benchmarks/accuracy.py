"""Our models beside the winner of PAN 2018, on the same folds: `python -m benchmarks.accuracy [MODEL ...]`."""

import sys
import tempfile

import numpy as np
import pandas as pd
from joblib import Memory

from benchmarks import pan_winner
from benchmarks.common import CORPORA, data, paired_gain, record, run_command
from gp_models.recipe import Recipe
from gp_models.system.files import cache_folder
from pipelines import read_corpus

# The peer takes ten minutes, and gives the same answers for the same folds.
peer_answers = Memory(str(cache_folder() / "benchmarks"), verbose=0).cache(pan_winner.cross_validate)


def answers(corpus, model):
    """Out-of-fold predictions of the `train` command, with the peer's beside them."""
    language = ["--lang", "en"] if corpus == "casino" else []
    with tempfile.TemporaryDirectory() as run:
        run_command("train", data(CORPORA[corpus]), "-o", run, "--model", model, *language)
        table = pd.read_csv(f"{run}/predictions.csv", dtype={"author": str}, keep_default_na=False)
    documents = {author.id: pan_winner.document(author.posts) for author in read_corpus(data(CORPORA[corpus]))}
    for lang, own in table.groupby("lang"):
        texts, truth = own["author"].map(documents).tolist(), own["truth"].to_numpy(str)
        table.loc[own.index, "peer"] = peer_answers(texts, truth, own["fold"].to_numpy(), lang)
    return table.assign(ours=table["gender"] == table["truth"], peer=table["peer"] == table["truth"])


def main():
    for model in sys.argv[1:] or ("ngram", "multiview", "martinc2018"):
        rows = []
        # A network's nested cross-validation of pan15's four tiny languages would take longer than all of pan18.
        for corpus in CORPORA if Recipe.configure(model).is_quick else ("casino", "pan18"):
            table = answers(corpus, model)
            languages = list(table.groupby("lang"))
            for lang, own in languages + [("all", table)] * (len(languages) > 1):
                scores = {"accuracy": own["ours"].mean(), "peer": own["peer"].mean()}
                if lang == "all":
                    scores["mean_of_languages"] = np.mean([each["ours"].mean() for _, each in languages])
                gain = paired_gain(own["ours"], own["peer"])
                rows.append({"corpus": corpus, "lang": lang, "authors": len(own), **scores, **gain})
            record(f"accuracy_{model}", rows)


if __name__ == "__main__":
    main()
