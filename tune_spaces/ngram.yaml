# The default space of `tune --model ngram` and `--model ensemble`. Their defaults are meant to need no search.
model: ngram
penalty: {low: 0.05, high: 2.0, log: true}
idf_power: {low: 0.0, high: 1.5}
contrast_power: {low: 0.5, high: 3.0}
min_authors: {low: 2, high: 10}

fusion: [learned, rule]
text_band: {low: 0.0, high: 0.5}
min_faces: {low: 1, high: 6}
agreement: {low: 0.5, high: 1.0}
