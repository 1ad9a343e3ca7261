"""What a search computes, step by step, and the sweeps."""
