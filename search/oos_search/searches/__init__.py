"""Searches: a sampler chooses the trials, and the result is one model."""
