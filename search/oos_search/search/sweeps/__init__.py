"""Sweeps: a fixed grid of trials, whose result is a table and a plot instead of a model."""
