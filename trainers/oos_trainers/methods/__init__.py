"""A method says which head is trained toward which encoding, and which detector reads it."""
