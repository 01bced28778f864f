"""The parts of `scripts.build_general`."""
