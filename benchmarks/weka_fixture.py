"""Writes WEKA's answers on generated texts, for tests that need no Java: `python -m benchmarks.weka_fixture`."""

import json
from pathlib import Path

import gp_models
from benchmarks.weka import CLASSIFIERS, Weka
from gp_models.pretrained.outputs import Pretrained
from gp_models.text.features.normalize import join_posts
from pipelines.demo.corpus import generate_authors

FIXTURE = Path(__file__).parents[1] / "tests/gp_models/text/weka_answers.json"
TRAINING_ROWS = 48
# Per case: the number of labels, and the features. WEKA's own filter makes those that are its default.
CASES = {
    "tokens": (2, {"features": "token:1"}),
    "token pairs": (2, {"features": "token:2", "terms_per_class": 40}),
    "characters, three labels": (3, {"features": "char:2-3", "terms_per_class": 150}),
    "counts, three labels": (3, {"features": "token:1", "weighting": "counts"}),
}


def generated_case(labels):
    authors = generate_authors("lt", 60, seed=0, lean=1.6)
    # Without emoji, which Java's strings would cut in half.
    texts = [join_posts(author.posts[:4]).replace(" 🙂", "") for author in authors]
    return texts, [2 if labels == 3 and row % 5 == 0 else row % 2 for row in range(len(texts))]


def main():
    answers, split = {}, TRAINING_ROWS
    with Weka() as weka:
        for case, (labels, settings) in CASES.items():
            texts, targets = generated_case(labels)
            model = gp_models.create("nbm", **settings).fit(texts[:split], targets[:split])
            authors = [gp_models.Author("", posts=text) for text in texts]
            matrix = model.heads_["nbm"].matrix(model.recipe_.views[0].extractor().extract(authors, Pretrained()))
            reports = weka.on_matrices(matrix[:split], targets[:split], matrix[split:], list(CLASSIFIERS))
            answers[case] = {name: report["probabilities"] for name, report in reports.items()}
        texts, targets = generated_case(2)
        features, reports = weka.on_texts(texts[:split], targets[:split], texts[split:], "char:1-5", ["nbm"])
        answers["from texts"] = {"terms": features["terms"], "nbm": reports["nbm"]["probabilities"]}
    FIXTURE.write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
