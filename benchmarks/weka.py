"""Real WEKA, run with plain `java`. Set WEKA_JAR to a 3.9 weka.jar: docs/classic.md says where to get one."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

from gp_models.core.settings import parse_feature_type

CLASSIFIERS = {
    "nb": "weka.classifiers.bayes.NaiveBayes",
    "nbm": "weka.classifiers.bayes.NaiveBayesMultinomial",
    "svm": "weka.classifiers.functions.SMO",
    "ibk": "weka.classifiers.lazy.IBk -K 20 -X",
    "kstar": "weka.classifiers.lazy.KStar",
}
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


class Weka:
    """One Java process for all requests, so that neither its start nor its warming up is timed again."""

    def __enter__(self):
        if "WEKA_JAR" not in os.environ:
            sys.exit(__doc__)
        self._folder = tempfile.TemporaryDirectory()
        jars = Path(os.environ["WEKA_JAR"]).parent / "*"
        options = ["-Xmx8g", "-Dfile.encoding=UTF-8", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
        self._process = subprocess.Popen(
            ["java", *options, "-cp", jars, Path(__file__).with_name("WekaPeer.java")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"WEKA_HOME": self._folder.name},
            text=True,
        )
        return self

    def __exit__(self, *error):
        self._process.communicate()
        self._folder.cleanup()

    def on_matrices(self, train, targets, test, names):
        """Each classifier's report: its probabilities for the rows of `test`, and its seconds."""
        reports = self._on_matrices(train, targets, test, [name for name in names if name != "ibk"])
        if "ibk" in names:
            # Given sparse rows, IBk may ignore the last feature, which it does not with dense ones. A last
            # feature that is always 1 changes no distance, and spares WEKA the slower dense rows.
            train, test = (sparse.hstack([each, np.ones((each.shape[0], 1))]) for each in (train, test))
            reports |= self._on_matrices(train, targets, test, ["ibk"])
        return reports

    def _on_matrices(self, train, targets, test, names):
        attributes = [f"@attribute f{column} numeric" for column in range(train.shape[1])]

        def lines(matrix, labels):
            for row, label in zip(matrix.toarray(), labels, strict=True):
                yield f"{{0 {label}" + "".join(f",{at + 1} {float(row[at])!r}" for at in np.flatnonzero(row)) + "}"

        return self._ask(attributes, lines, train, targets, test, "", names)[1]

    def on_texts(self, train, targets, test, features, names):
        """The whole job from texts. Returns the filter's report and each classifier's, with their seconds."""
        unit, shortest, longest = parse_feature_type(features)
        tokenizer = (
            f"weka.core.tokenizers.{'Character' * (unit == 'char')}NGramTokenizer -min {shortest} -max {longest}"
        )

        def lines(texts, labels):
            return (f"{label},'{text.translate(_ESCAPES)}'" for text, label in zip(texts, labels, strict=True))

        return self._ask(
            ["@attribute the_whole_text string"], lines, train, targets, test, f'-tokenizer "{tokenizer}"', names
        )

    def _ask(self, attributes, lines, train, targets, test, filter_options, names):
        classes = ",".join(map(str, range(max(targets) + 1)))
        header = ["@relation fold", f"@attribute the_whole_label {{{classes}}}", *attributes, "@data"]
        files = Path(self._folder.name, "train.arff"), Path(self._folder.name, "test.arff")
        test_rows = len(test) if isinstance(test, list) else test.shape[0]
        for file, rows in zip(files, (lines(train, targets), lines(test, [0] * test_rows)), strict=True):
            file.write_text("\n".join([*header, *rows]) + "\n", encoding="utf-8")
        print(
            *files,
            filter_options,
            *(CLASSIFIERS[name] for name in names),
            sep="\t",
            file=self._process.stdin,
            flush=True,
        )
        reports = [json.loads(self._process.stdout.readline()) for _ in range(1 + len(names))]
        return reports[0], dict(zip(names, reports[1:], strict=True))
