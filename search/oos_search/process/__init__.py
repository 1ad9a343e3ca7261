"""What a well-behaved process needs: signals, logs, threads, ports. Nothing here knows texts."""
