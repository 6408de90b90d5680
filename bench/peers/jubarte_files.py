"""Runs jubarte-redlines, a Rust engine, on Word files, using its fastest calls."""

from jubarte_redlines import Document, accept_revisions, compare_documents
from timed_rounds import serve

serve(
    markdown=lambda data: Document.from_bytes(data).markdown().encode(),
    accept=accept_revisions,
    compare=compare_documents,
)
