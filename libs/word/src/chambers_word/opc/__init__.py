"""The zip package: its parts and relationships, and what to say of a file that is none."""
