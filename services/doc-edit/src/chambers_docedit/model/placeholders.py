"""The blanks in a precedent: `{name}`, `{{name}}` and `[Name]`. `[ ]` and `[ x ]` are boxes to tick."""

import re

PLACEHOLDER = re.compile(r"\{\{[^{}]+\}\}|\{[^{}]+\}|\[(?![\s\ufffc]*[xX]?[\s\ufffc]*\])[^\[\]]+\]")
