"""The photo view: decoding, face detection, apparent gender and the vote."""

from gp_models.system.caches import redirect_read_only_caches

# Before any result is cached.
redirect_read_only_caches()
