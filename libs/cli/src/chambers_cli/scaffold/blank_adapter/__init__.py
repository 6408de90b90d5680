"""Serves blank:// to Chambers. Run it with `python -m blank_adapter`."""
