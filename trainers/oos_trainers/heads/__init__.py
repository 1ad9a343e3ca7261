"""Heads turn inputs into activations, trained toward a class encoding."""
