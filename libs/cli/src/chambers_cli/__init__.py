"""The chambers command."""
