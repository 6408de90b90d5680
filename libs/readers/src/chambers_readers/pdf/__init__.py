"""PDFs. pdfium is not thread-safe, so only a worker process may use it, one job at a time."""
