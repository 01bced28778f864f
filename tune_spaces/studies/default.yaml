# The default study of `compare`: the paper's, the two strongest classifiers on today's usual features, and ngram.
- include: briediene2017

- title: All terms of two or more authors, in lower case
  model: [svm, nbm]
  features: ["token:1", "token:1-2", "char:3-5"]
  weighting: [presence, tfidf]
  terms_per_class: null
  min_authors: 2
  lowercase: true
  placeholders: true
  punctuation_tokens: true

- title: The default of train
  model: ngram
