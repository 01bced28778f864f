"""All that is written: run folders, output files and the cache."""
