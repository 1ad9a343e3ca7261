"""What can be done with a model once a search has made it."""
