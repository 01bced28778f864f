"""Text views: what is extracted from posts, and the heads fitted on it."""

from gp_models.system.caches import redirect_read_only_caches

# numba fails on import of our compiled functions if it has nowhere to cache them.
redirect_read_only_caches()
