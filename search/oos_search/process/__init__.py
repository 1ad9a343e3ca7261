"""Process-level helpers for signals, logs, threads and ports. None depends on the ML code."""
