"""The data types and small helpers that every other folder builds on."""
