"""The folders and files in which a workspace keeps its searches."""
