"""Runs Docxodus, a .NET engine, on Word files, using the fastest calls of its client, docx-scalpel."""

import os

import docx_scalpel as scalpel
from timed_rounds import serve

# By default, a table with a long cell is left out of the Markdown.
WHOLE_TABLES = scalpel.WmlToMarkdownConverterSettings(
    table_mode=scalpel.TableRenderMode.ALWAYS_GFM, table_inline_cell_max=100_000
)
SETTINGS = scalpel.DocxSessionSettings(capture_initial_projection=False, projection_settings=WHOLE_TABLES)


def markdown(data: bytes) -> bytes:
    with scalpel.open_session(data, SETTINGS) as session:
        return session.project().markdown.encode()


# The wheel includes .NET, which otherwise needs the system's ICU library.
os.environ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
serve(markdown=markdown, accept=scalpel.docx_diff_accept_revisions, compare=scalpel.docx_diff_compare)
