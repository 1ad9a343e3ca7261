"""Searches: trials that a sampler chooses, and that end in one model."""
