"""A table in any of its file formats -> authors."""
