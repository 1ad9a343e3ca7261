"""Commands that rebuild the figures of docs/results.md."""
