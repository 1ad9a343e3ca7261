"""What a method learns from, and the optimisers and solvers that fit its head."""
