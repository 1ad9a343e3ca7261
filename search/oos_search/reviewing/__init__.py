"""Looks at how finished models answer: on live traffic, on labelled rows, and side by side."""
