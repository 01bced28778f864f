"""Ten-fold accuracy by author, through the `train` command: `python -m benchmarks.accuracy [MODEL ...]`."""

import sys
import tempfile

from benchmarks.common import CORPORA, data, record, run_command
from gp_models.registry import model_names


def main():
    for model in sys.argv[1:] or model_names():
        rows = []
        for corpus, path in CORPORA.items():
            with tempfile.TemporaryDirectory() as run:
                languages = run_command("train", data(path), "-o", run, "--model", model).result["languages"]
            for lang, scores in languages.items():
                low, high = scores["interval"]["text"]
                figures = {"baseline": scores["majority_baseline"], "accuracy": scores["accuracy"]["text"]}
                rows.append({"corpus": corpus, "lang": lang, **figures, "low": low, "high": high})
            record(f"accuracy_{model}", rows)


if __name__ == "__main__":
    main()
