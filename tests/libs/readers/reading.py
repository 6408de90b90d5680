import tempfile
from pathlib import Path

from chambers_core.passages import SpanState, rendered
from chambers_readers.extraction import extract
from chambers_readers.pages import decode_passages


class Reading:
    """What the readers get from a file."""

    def __init__(self, name, content):
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "file")).write_bytes(content)
            found = extract(file, name, Path(folder))
            parts = list(found.encoded_parts())
        self.notice, self.attachments = found.notice, [each.name for each in found.attachments]
        self.pictured = any(pictured for _, _, pictured, _ in parts)
        passages = [each for page, _, _, encoded in parts for each in decode_passages(encoded, page)]
        self.text = rendered(passages).strip()
        self.spans = [span for passage in passages for span in passage.spans]

    def in_state(self, state=SpanState.LIVE):
        return "".join(span.text for span in self.spans if span.state is state)
