"""An adapter in front of a team's own database, in plain synchronous code. Run `python -m time_entries`."""
