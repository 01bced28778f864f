"""What `prevalence` reads besides the corpus, and its two estimators."""
