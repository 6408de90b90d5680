"""From a file's parts to the tree."""
