"""Class encodings: a matrix with a row, the code, for each class."""
