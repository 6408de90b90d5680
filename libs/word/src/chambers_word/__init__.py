"""Reads Word files into a plain tree and writes them back. Also resolves styles and clause labels."""
