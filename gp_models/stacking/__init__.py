"""From the views' out-of-fold scores to one answer per author."""
