"""What a workspace holds, and what of it can go."""
