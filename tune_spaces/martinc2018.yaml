# The default space of `tune --model martinc2018`. With its few words, the paper's long windows are cheap.

# Each trial trains the network with one choice of these.
char_windows: [2-3-4, 2-3, 3-4-5, 4-5-6]
word_windows: [3-4-5-10-30-50, 3-4-5-10, 3-4-5, 1-2-3]
dropout: {low: 0.1, high: 0.6}

# The fusion rule's thresholds are then searched on the best trial's stored scores.
text_band: {low: 0.0, high: 0.5}
min_faces: {low: 1, high: 6}
agreement: {low: 0.5, high: 1.0}
