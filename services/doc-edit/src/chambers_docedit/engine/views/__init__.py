"""What a model or a person reads: the map, the Markdown and the outline, narrowed and paged."""
