"""How rows are split, how trials are compared, and how the winner becomes a model."""
