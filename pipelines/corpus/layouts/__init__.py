"""The second step of reading: what a table's columns mean."""
