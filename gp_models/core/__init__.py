"""Authors, labels and the small regressions that the other parts build on."""
