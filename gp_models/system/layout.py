"""Where a saved model lies in its run folder. Kept out of `saving`, which takes a second to import."""

MODELS = "models"
MANIFEST = "profiler.json"
# Where the old model stays whole while a run replaces it, and after that was cut off.
MODELS_SET_ASIDE = f".unfinished-run/swap/old/{MODELS}"
