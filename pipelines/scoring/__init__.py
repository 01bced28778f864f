"""Predictions and true labels -> figures with intervals."""
