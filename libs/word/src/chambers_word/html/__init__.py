"""HTML, in files and in emails."""
