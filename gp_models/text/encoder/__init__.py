"""The `encoder` view: a pretrained transformer's embedding of each author's posts."""
