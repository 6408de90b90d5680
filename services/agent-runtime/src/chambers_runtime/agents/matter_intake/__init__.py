"""Opens a matter from the files and messages that a client has sent."""
