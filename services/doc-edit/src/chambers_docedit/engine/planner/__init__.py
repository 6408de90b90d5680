"""Turns the commands of a batch into steps, or into a status that says how to recover."""
