"""The report: one self-contained HTML page that explains why a search's winner won."""
