"""The access decision, and the facts that it needs: membership and inbox filings."""
