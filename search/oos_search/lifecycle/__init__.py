"""Where and when a search or sweep runs: starting, computing, publishing, resuming, stopping."""
