"""Trials on Ray Tune: proposing them, running them, and recording their results."""
