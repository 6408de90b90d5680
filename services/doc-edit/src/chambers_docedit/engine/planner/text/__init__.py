"""The commands that change words, or their look, within a block."""
