"""Tools and schemas that several agents use. Nothing here imports an agent."""
