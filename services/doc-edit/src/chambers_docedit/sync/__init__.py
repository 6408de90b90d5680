"""Live editing: what editors push is vetted and stored, and what is stored reaches those who watch."""
