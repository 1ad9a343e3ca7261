"""Finds problems in a dataset before a search is run on it."""
