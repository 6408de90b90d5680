"""WordprocessingML itself: names, values, and the pieces of XML that the tree carries as text."""
