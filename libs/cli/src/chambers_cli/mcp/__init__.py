"""The five verbs, served to a lawyer's own MCP client."""
