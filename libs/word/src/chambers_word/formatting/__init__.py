"""How text looks: direct formatting, styles, and what the two come to on the page."""
