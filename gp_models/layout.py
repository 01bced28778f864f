"""Where a saved model lies in its run folder. Apart from the store, which takes a second to import."""

MODELS = "models"
MANIFEST = "profiler.json"
