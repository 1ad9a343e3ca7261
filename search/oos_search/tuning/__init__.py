"""Trials on Ray Tune: what to try, running it, and keeping the outcome."""
