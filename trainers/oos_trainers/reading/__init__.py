"""From a message to its scored requests. `reader.py` lists the steps."""
