"""Keys, the tokens that Chambers issues, and the tokens that identify people."""
