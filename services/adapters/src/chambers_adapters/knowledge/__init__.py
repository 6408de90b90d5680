"""The firm's precedents and forms."""
