"""What unlabelled live texts say about a model: what to label, what is missing, and drift."""
