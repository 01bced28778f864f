"""The views of photos, and the analysis behind them: decoding, face detection and CLIP."""

from gp_models.system.caches import redirect_read_only_caches

# Before any result is cached.
redirect_read_only_caches()
