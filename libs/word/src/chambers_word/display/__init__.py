"""What Word displays for the content that the tree stores as XML."""
