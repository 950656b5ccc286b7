"""Makes imported text fit to store."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replaces NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot hold."""
    if not _UNSTORABLE.search(text):
        return text
    # Code may spell one character as two escapes, which this joins.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\x00", "\ufffd")
