"""Searches as Ray jobs, on a cluster that shares no disk with whoever submits them."""
