"""A finished model, its predictions, and how it is saved and loaded."""
