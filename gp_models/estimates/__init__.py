"""Each label's share of a group, with an interval."""
