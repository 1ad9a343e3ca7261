"""The HTTP endpoint. It needs the extra `serve`, and no torch."""
