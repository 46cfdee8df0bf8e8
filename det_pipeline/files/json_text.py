"""JSON that remembers how its numbers were typed, so that an id of 1.10 is not read as 1.1."""

import json
from typing import Any, Self

from det_pipeline.errors import InputError
from det_pipeline.files.limits import MAX_DEPTH, is_too_deep, too_deep


class TypedNumber(float):
    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key '{next(key for key in keys if keys.count(key) > 1)}' is given twice")
    return found


# pandas and Python write a missing value as NaN.
_DECODER = json.JSONDecoder(parse_float=TypedNumber, parse_constant=lambda _: None, object_pairs_hook=_unique_keys)


def parse_json(text: str, where: str) -> Any:
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise too_deep(where) from None
    except json.JSONDecodeError as error:
        line = f", line {error.lineno}" if "\n" in text.strip() else ""
        near = text[max(0, error.pos - 20) : error.pos + 20].strip()
        raise InputError(
            f"{where}{line}: not valid JSON near {near!r}: {error.msg}. JSON has no comments or trailing commas, "
            "and a .jsonl file has one whole object on each line."
        ) from None
    except ValueError as error:
        raise InputError(f"{where}: {error}. Mend it there.") from None
    if text.count("[") + text.count("{") > MAX_DEPTH and is_too_deep(value):
        raise too_deep(where)
    return value
