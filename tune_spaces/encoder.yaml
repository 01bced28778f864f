# The default space of `tune --model encoder`. Each depth encodes the searched authors anew.
model: encoder
encoder_layers: [6, 3, 9]
fusion: [learned, rule]
