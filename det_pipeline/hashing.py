"""Content addresses."""

import hashlib
import json
from typing import Any


def content_hash(value: Any) -> str:
    """Sixteen hex digits that depend on a JSON value and not on the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:16]
