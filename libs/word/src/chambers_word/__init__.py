"""Word files to and from a plain tree, with styles and clause labels."""
