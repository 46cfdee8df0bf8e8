"""Checks on single keys of a case. They run when the suite is read, before any call is paid for."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from det_pipeline.escaping import storable
from det_pipeline.files.json_text import TypedNumber

ROLES = ("system", "developer", "user", "assistant")
# Their values are data, in which a key named $ref is not a reference.
_DATA_KEYWORDS = ("const", "enum", "default", "examples")
_ANNOTATIONS = frozenset({"title", "description", "default", "examples", "definitions"})
_JSON_TYPES = (str, int, float, dict, list, tuple, type(None))


def as_text(value: Any) -> str:
    """A value as the text that was typed. Lists and objects become JSON."""
    if isinstance(value, TypedNumber):
        return value.text
    if not isinstance(value, _JSON_TYPES):
        value = _json_value(value)
    return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=_json_value))


def _json_value(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's; a date, a UUID or the like as its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def checked_pattern(pattern: str) -> str:
    import regex

    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"not a valid regular expression: {error}. Put \\ before a sign meant literally.") from None
    return pattern


def checked_schema(schema: dict[str, Any]) -> dict[str, Any]:
    _check_schema(json.dumps(schema))
    return schema


@lru_cache(maxsize=1024)
def _check_schema(schema_json: str) -> None:
    import jsonschema
    import referencing
    import referencing.exceptions
    import referencing.jsonschema

    schema = json.loads(schema_json)
    if not isinstance(schema.get("$schema", ""), str):
        raise ValueError("`$schema` must be the address of a JSON Schema draft. Mend it or leave it out.")
    dialect = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        dialect.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"not a valid JSON Schema at {error.json_path}: {error.message}.") from None
    unknown = [key for key in schema if key not in _ANNOTATIONS and not key.startswith("$")]
    if unknown and schema.keys().isdisjoint(dialect.VALIDATORS):
        raise ValueError(
            f"'{unknown[0]}' is not a JSON Schema keyword, and any JSON would pass this schema. Give the schema "
            'itself, as in {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}.'
        )
    resolver = referencing.Registry().resolver_with_root(referencing.jsonschema.DRAFT202012.create_resource(schema))
    for reference in _references(schema):
        try:
            target = resolver.lookup(reference).contents
        except referencing.exceptions.Unresolvable:
            raise ValueError(
                f"the $ref '{reference}' points to nothing inside this schema, and remote schemas are never "
                "fetched. Paste its target under $defs and refer to '#/$defs/NAME'."
            ) from None
        if not isinstance(target, dict | bool):
            raise ValueError(f"the $ref '{reference}' points to something that is not a schema. Mend its path.")


def _references(schema: Any, is_name_map: bool = False) -> Iterator[str]:
    if isinstance(schema, list):
        for item in schema:
            yield from _references(item)
    elif isinstance(schema, dict):
        for key, value in schema.items():
            if is_name_map:
                yield from _references(value)
            elif key in ("$ref", "$dynamicRef") and isinstance(value, str):
                yield value
            elif key not in _DATA_KEYWORDS:
                yield from _references(value, key in ("properties", "$defs", "definitions"))


def checked_messages(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    for number, message in enumerate(messages, 1):
        if (
            set(message) != {"role", "content"}
            or message["role"] not in ROLES
            or not isinstance(message["content"], str)
        ):
            raise ValueError(f"message {number} must have just a `role` ({', '.join(ROLES)}) and a text `content`.")
    if not any(message["role"] == "user" for message in messages):
        raise ValueError("no message has the role `user`. Add one.")
    return [{"role": message["role"], "content": storable(message["content"])} for message in messages]


def checked_tools(tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [_plain_tool(tool, number) for number, tool in enumerate(tools, 1)]


def _plain_tool(tool: dict[str, Any], number: int) -> dict[str, Any]:
    inner = tool["function"] if isinstance(tool.get("function"), dict) else tool
    plain = {("parameters" if key == "input_schema" else key): value for key, value in inner.items() if key != "type"}
    plain.setdefault("parameters", {"type": "object", "properties": {}})
    is_known = set(plain) <= {"name", "description", "parameters", "strict"}
    if not (is_known and isinstance(plain.get("name"), str) and isinstance(plain["parameters"], dict)):
        raise ValueError(f"tool {number} must have a `name`, and may have `description`, `parameters` and `strict`.")
    checked_schema(plain["parameters"])
    return plain
