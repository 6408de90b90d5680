"""Functions for WordprocessingML elements, and for the XML fragments that the tree stores as text."""
