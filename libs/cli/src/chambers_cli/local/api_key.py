"""Whether Claude can be called. The runtime inherits the key, and only it reads the value."""

import os


def has_api_key() -> bool:
    return bool(os.environ.get("ANTHROPIC_API_KEY", "").strip())
