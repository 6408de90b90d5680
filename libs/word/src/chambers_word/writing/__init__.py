"""From the tree back into the parts."""
