"""Users' regular expressions on models' text, where one unlucky pair can backtrack for ever."""

from collections import Counter
from functools import lru_cache

import regex

_FIRST_TIMEOUT_S = 1.0
# Once a pattern has proved slow, thousands of outputs must not each take a second to say so.
_LATER_TIMEOUT_S = 0.02
_timeouts: Counter[str] = Counter()
_compiled = lru_cache(maxsize=4096)(regex.compile)


def _timeout_s(pattern: str) -> float:
    return _FIRST_TIMEOUT_S if _timeouts[pattern] < 3 else _LATER_TIMEOUT_S


def is_found(pattern: str, text: str) -> bool:
    """A search that runs out of time finds nothing."""
    try:
        return _compiled(pattern).search(text, timeout=_timeout_s(pattern)) is not None
    except TimeoutError:
        _timeouts[pattern] += 1
        return False


def last_capture(pattern: str, text: str) -> str | None:
    """The last match, since reasoning comes before its conclusion: its first filled group, or else all of it."""
    try:
        matches = [found for found in _compiled(pattern).finditer(text, timeout=_timeout_s(pattern)) if found[0]]
    except TimeoutError:
        _timeouts[pattern] += 1
        return None
    return next(filter(None, matches[-1].groups()), matches[-1][0]) if matches else None
