"""The `ngram` view: linear models on word and character n-grams."""
