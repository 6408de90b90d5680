"""Who the firm deals with on a matter, and what was said."""
