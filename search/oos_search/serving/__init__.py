"""Gives the endpoint of `oos_trainers.serving` a model from the registry."""
