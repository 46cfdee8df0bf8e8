"""Limits on what users' files may hold. docs/suites.md states them."""

from typing import Any

from det_pipeline.errors import InputError

MAX_DEPTH = 100
MAX_VALUES = 5_000_000
MAX_RECORD_CHARS = 50_000_000


def too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested more than {MAX_DEPTH} levels deep. Flatten it.")


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return False
    return True
