"""The settings of searches and sweeps, given as flags, YAML or Python arguments."""
