"""How the threshold of a model is set."""
