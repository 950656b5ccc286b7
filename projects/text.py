"""Makes outside text and JSON fit for any database. Imports no Django."""

import math
import re
from typing import Any

from projects import limits

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replaces NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot hold."""
    if not _UNSTORABLE.search(text):
        return text
    # Code may spell one character as two escapes, which this joins.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\x00", "\ufffd")


def storable_json(value: Any, depth: int = 0) -> Any:
    """Also turns NaN and infinity into null. Raises `RecursionError` past the limit of nesting."""
    if depth > limits.JSON_DEPTH:
        raise RecursionError
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {storable(key): storable_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [storable_json(item, depth + 1) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
