"""Sweeps: a grid of trials that ends in a table and a plot, where a search ends in a model."""
