"""Comments: their data, their anchors in the text, and the parts that store them."""
