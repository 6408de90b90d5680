"""Where `legal_search` looks: the firm's own folder, and CourtListener."""
