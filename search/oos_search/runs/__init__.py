"""The lifecycle of a search or sweep: starting, computing, publishing, resuming and stopping it."""
