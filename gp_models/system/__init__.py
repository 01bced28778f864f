"""What the machine offers: files, caches, cores and GPUs."""
