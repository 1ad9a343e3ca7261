"""What the commands other than `launch` and `sweep` do. `cli` has their flags and printing."""
