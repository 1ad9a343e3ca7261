"""From examples to vectors: each text once, and on a cluster by all of its workers."""
