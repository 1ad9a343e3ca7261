"""Detectors turn a head's activations into class scores and an out-of-scope score."""
