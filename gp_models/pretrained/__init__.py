"""Which pretrained networks there are, where their weights lie, and what they give. None is loaded here."""
