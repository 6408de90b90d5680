"""What agents are written with: definitions, tools, hooks, prompts and VFS access."""
