# Figures 4 to 6 of Briedienė and Kapočiūtė-Dzikienė (2017), with WEKA's default features.
- title: Five classifiers (Figure 4)
  model: [nb, nbm, svm, ibk, kstar]
  features: ["token:1", "token:4", "char:4"]
  <<: &weka {weighting: presence, terms_per_class: 1000}

- title: Character n-grams of one length (Figure 5)
  model: [svm, nbm]
  features: ["char:1", "char:2", "char:3", "char:4", "char:5", "char:6", "char:7"]
  <<: *weka

- title: Ranges of character n-grams (Figure 6)
  model: nbm
  features: [
    "char:1-2", "char:1-3", "char:1-4", "char:1-5", "char:1-6", "char:1-7", "char:2-3", "char:2-4",
    "char:2-5", "char:2-6", "char:2-7", "char:3-4", "char:3-5", "char:3-6", "char:3-7", "char:4-5",
    "char:4-6", "char:4-7", "char:5-6", "char:5-7", "char:6-7"]
  <<: *weka
