"""Corpora that are larger than memory: rows in shards, and jobs whose results are kept in a workspace."""
