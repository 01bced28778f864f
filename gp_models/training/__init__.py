"""Labelled authors -> folds, out-of-fold scores and a fitted model. `train` and `create` both use this."""
