"""What several agents use. Nothing here knows of any agent."""
