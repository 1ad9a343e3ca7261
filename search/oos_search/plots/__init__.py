"""Pictures of what a search finds."""
