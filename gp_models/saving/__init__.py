"""The saved model, and the migration of older ones."""
