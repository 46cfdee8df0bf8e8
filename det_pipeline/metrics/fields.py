"""Stability per JSON path and tool argument. Embeddings cannot tell a total of 1200.50 from 7200.50; this can."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from det_pipeline.escaping import storable
from det_pipeline.metrics.canonical import NOT_JSON, canonical_json, json_value, without_fence
from det_pipeline.metrics.replies import Output

MAX_PATHS_PER_CASE = 500
_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}


def json_type(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "null")


def output_fields(output: Output) -> dict[str, Any]:
    """The leaves of the output's JSON, fenced or not, and of its tool calls' arguments, by path."""
    fields: dict[str, Any] = {}
    is_bare = output.answer.lstrip().startswith(("{", "["))
    text = output.answer if is_bare else without_fence(output.answer)
    if (is_bare or text.startswith(("{", "["))) and (value := json_value(text)) is not NOT_JSON:
        fields.update(_leaves("$", value))
    uses: Counter[str] = Counter()
    for name, arguments in output.tool_calls:
        uses[name] += 1
        value = json_value(arguments)
        root = f"{name}()" if uses[name] == 1 else f"{name}#{uses[name]}()"
        fields.update(_leaves(root, arguments if value is NOT_JSON else value))
    return fields


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            step = f".{key}" if key.isidentifier() else f"[{storable(json.dumps(key, ensure_ascii=False))}]"
            yield from _leaves(path + step, item)
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _leaves(f"{path}[{index}]", item)
    else:
        yield path, value


def field_rows(counts: Counter[Output]) -> list[dict[str, Any]]:
    """A case's `field_metrics` rows, least stable first."""
    values: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for output, count in counts.items():
        for path, value in output_fields(output).items():
            values[path][json_type(value), canonical_json(value)] += count
    ranked = sorted(values, key=lambda path: (len(values[path]) == 1, max(values[path].values()), path))
    return [_field_row(path, values[path], counts.total()) for path in ranked[:MAX_PATHS_PER_CASE]]


def _field_row(path: str, values: Counter[tuple[str, str]], calls: int) -> dict[str, Any]:
    present, top = values.total(), values.most_common(5)
    types: Counter[str] = Counter()
    for (type_name, _), count in values.items():
        types[type_name] += count
    return {
        "path": path,
        "presence_rate": present / calls,
        "types": [type_name for type_name, _ in types.most_common()],
        "distinct_values": len(values),
        "value_match_rate": top[0][1] / present if present > 1 else None,
        "is_stable": top[0][1] == calls if calls > 1 else None,
        "top_values": [text[:200] for (_, text), _ in top],
        "top_value_counts": [count for _, count in top],
    }
