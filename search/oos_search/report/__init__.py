"""One self-contained page that says why a search's winner won."""
