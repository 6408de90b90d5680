"""Base adapters and storage for records, with search, paging, history, loading and export."""
