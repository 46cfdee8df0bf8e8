"""Reading JSON out of an output, and spelling an output so that layout does not count."""

import json
import re
from decimal import Decimal, InvalidOperation
from typing import Any

from det_pipeline.escaping import storable
from det_pipeline.files.limits import MAX_DEPTH, is_too_deep

NOT_JSON: Any = object()

_FENCE_LINE = re.compile(r"^[ \t]*(```|~~~)", re.MULTILINE)
_FENCED = re.compile(r"(`{3,}|~{3,})(?:[\w+#.-]*[ \t]*\r?\n|json)?(.*?)(?:\1|\Z)", re.DOTALL)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def _number(text: str) -> int | float:
    """1200.50 and 1200.5 are one value, as are 3.0 and 3."""
    number = float(text)
    return int(Decimal(text)) if number.is_integer() else number


_DECODER = json.JSONDecoder(parse_constant=_refuse, parse_float=_number)


def json_value(text: str) -> Any:
    """The value of a text that is JSON and nothing else, or NOT_JSON."""
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError, InvalidOperation):
        return NOT_JSON
    return NOT_JSON if text.count("[") + text.count("{") > MAX_DEPTH and is_too_deep(value) else value


def has_code_fence(text: str) -> bool:
    return ("```" in text or "~~~" in text) and _FENCE_LINE.search(text) is not None


def without_fence(text: str) -> str:
    """The inside of the first Markdown code fence, or the text itself."""
    found = _FENCED.search(text) if "```" in text or "~~~" in text else None
    return found[2].strip() if found else text


def canonical_json(value: Any) -> str:
    return storable(json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":")))


def canonical_text(text: str) -> str:
    """JSON with sorted keys and no spacing; other text with runs of whitespace made one space."""
    value = json_value(text)
    return " ".join(text.split()) if value is NOT_JSON else canonical_json(value)
