"""Each part runs two things side by side, and gives their ratio."""
