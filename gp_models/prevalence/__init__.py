"""The share of each label in a group of authors. docs/prevalence.md explains the method."""
