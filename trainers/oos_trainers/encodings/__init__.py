"""Class encodings: matrices with one row per class. That row is the class's code."""
