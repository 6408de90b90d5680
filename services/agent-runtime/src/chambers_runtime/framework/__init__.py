"""What turns a definition into a run."""
