"""From users' files to training, validation and test examples."""
