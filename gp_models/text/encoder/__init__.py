"""The pretrained encoder view's extract: posts -> one vector per author."""
