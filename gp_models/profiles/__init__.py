"""What an author's name, handle and bio say."""
