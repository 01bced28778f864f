# The five classifiers of Briedienė and Kapočiūtė-Dzikienė over n-gram ranges. --model keeps it to one of them.
model: [nbm, svm, nb, ibk, kstar]
features: ["token:1", "token:1-2", "token:1-3", "char:3", "char:4", "char:5", "char:1-3", "char:1-5", "char:2-5", "char:3-6"]
weighting: [presence, counts, tfidf]
terms_per_class: {low: 300, high: 10000, log: true}

fusion: [learned, rule]
text_band: {low: 0.0, high: 0.5}
min_faces: {low: 1, high: 6}
agreement: {low: 0.5, high: 1.0}
