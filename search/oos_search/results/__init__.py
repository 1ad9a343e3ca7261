"""What the commands return, and print with `--json`."""
