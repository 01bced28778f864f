"""Posts -> characters, tokens and n-gram counts. Only a vocabulary is fitted."""
