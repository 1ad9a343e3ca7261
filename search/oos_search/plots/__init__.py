"""Plots of the results of searches and sweeps."""
