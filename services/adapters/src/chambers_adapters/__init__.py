"""Reference adapters, one folder for each owning team."""
