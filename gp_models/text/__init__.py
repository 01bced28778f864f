"""Text views: what is extracted from posts, and the heads fitted on it."""
