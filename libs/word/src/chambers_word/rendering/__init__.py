"""Renders a Word document as passages, for working documents and uploaded files alike."""
