"""The steps of a run: photos, encoded posts, the search and the folds."""
