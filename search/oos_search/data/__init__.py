"""Reads users' files into training, validation and test examples."""
