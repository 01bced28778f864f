"""The `multiview` view: the text network of Martinc et al. 2018."""
