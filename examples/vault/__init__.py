"""An adapter that takes part in search."""
