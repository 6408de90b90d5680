"""The views of a working document (Markdown, map and outline), filtered and paged."""
