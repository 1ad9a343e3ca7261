"""What a search or sweep is asked to do, whether by flags, YAML or Python."""
