"""Whether an output has the form that its case asks for."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product
from types import SimpleNamespace
from typing import Any, NamedTuple

from det_pipeline.metrics.canonical import NOT_JSON, json_value, without_fence
from det_pipeline.metrics.patterns import is_found
from det_pipeline.metrics.replies import Output
from det_pipeline.suite.case import Case

_SWAPPING = threading.RLock()


class FormatResult(NamedTuple):
    """None where the case asks for nothing, or where there was no JSON to look into."""

    format_ok: bool | None = None
    unfenced_format_ok: bool | None = None
    is_missing_field: bool | None = None
    has_type_error: bool | None = None


def check_format(case: Case, output: Output) -> FormatResult:
    if case.tools and output.tool_calls:
        schemas = {tool["name"]: tool["parameters"] for tool in case.tools}
        faults: set[str] = set()
        for name, arguments in output.tool_calls:
            faults |= _schema_faults(schemas[name], arguments or "{}") if name in schemas else {"tool"}
        return _result(faults, faults, has_schema=True)
    if case.json_schema is None and case.pattern is None:
        return FormatResult()
    faults = _text_faults(case, output.answer)
    inner = without_fence(output.answer)
    unfenced = _text_faults(case, inner) if faults and inner != output.answer else faults
    return _result(faults, unfenced, case.json_schema is not None)


def _result(faults: set[str], unfenced: set[str], has_schema: bool) -> FormatResult:
    seen = faults | unfenced
    if not has_schema or ("json" in faults and "json" in unfenced):
        return FormatResult(not faults, not unfenced)
    return FormatResult(not faults, not unfenced, bool(seen & {"required", "dependentRequired"}), "type" in seen)


def _text_faults(case: Case, text: str) -> set[str]:
    faults = set() if case.json_schema is None else _schema_faults(case.json_schema, text)
    return faults | {"pattern"} if case.pattern is not None and not is_found(case.pattern, text) else faults


def _schema_faults(schema: dict[str, Any], text: str) -> set[str]:
    """The schema keywords that the text breaks, or `json`."""
    value = json_value(text)
    if value is NOT_JSON:
        return {"json"}
    try:
        return set(_broken_keywords(_validator(json.dumps(schema)).iter_errors(value)))
    except (RecursionError, ArithmeticError):
        return {"json"}


def _broken_keywords(errors: Iterable[Any]) -> Iterator[str]:
    for error in errors:
        yield str(error.validator)
        branches: dict[Any, list[Any]] = defaultdict(list)
        for cause in error.context:
            # An alternative that is just `false` has no path, and no output can have meant it.
            if cause.relative_schema_path:
                branches[cause.relative_schema_path[0]].append(cause)
        # Of the alternatives in anyOf or oneOf, the output meant one of its own type, and the one that it misses least.
        meant = [
            causes for causes in branches.values() if not any(c.validator == "type" and not c.path for c in causes)
        ]
        if meant:
            nearest = min(meant, key=len)
            yield from _broken_keywords(nearest)
        elif branches:
            yield "type"


@lru_cache(maxsize=1024)
def _validator(schema_json: str) -> Any:
    import jsonschema
    import referencing.jsonschema

    def timed_pattern(validator: Any, pattern: str, instance: Any, _: Any) -> Iterator[Exception]:
        if isinstance(instance, str) and not is_found(pattern, instance):
            yield jsonschema.ValidationError("does not match the pattern")

    def timed_pattern_properties(validator: Any, patterns: Any, instance: Any, _: Any) -> Iterator[Exception]:
        for pattern, key in product(patterns, instance if isinstance(instance, dict) else ()):
            if is_found(pattern, key):
                yield from validator.descend(instance[key], patterns[pattern], path=key, schema_path=pattern)

    def timed_additional_properties(validator: Any, allowed: Any, instance: Any, parent: Any) -> Any:
        if isinstance(instance, dict) and (patterns := parent.get("patternProperties")):
            instance = {key: item for key, item in instance.items() if not any(is_found(p, key) for p in patterns)}
            parent = {"properties": parent.get("properties", {})}
        return dialect.VALIDATORS["additionalProperties"](validator, allowed, instance, parent)

    def timed_unevaluated_properties(*arguments: Any) -> list[Exception]:
        from unittest.mock import patch

        # jsonschema walks the subschemas' key patterns itself, with no hook, so its `re` is swapped for this call.
        timed_re = SimpleNamespace(search=is_found)
        with _SWAPPING, patch("jsonschema._utils.re", timed_re), patch("jsonschema._legacy_keywords.re", timed_re):
            return list(dialect.VALIDATORS["unevaluatedProperties"](*arguments))

    timed: dict[str, Any] = {
        "pattern": timed_pattern,
        "patternProperties": timed_pattern_properties,
        "additionalProperties": timed_additional_properties,
        "unevaluatedProperties": timed_unevaluated_properties,
    }
    schema = json.loads(schema_json)
    dialect: Any = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    timed = {keyword: check for keyword, check in timed.items() if keyword in dialect.VALIDATORS}
    # Left in, `$schema` would bring the untimed validator back in each part that names it.
    parts = [referencing.jsonschema.specification_with(dialect.ID_OF(dialect.META_SCHEMA)).create_resource(schema)]
    for part in parts:
        if isinstance(part.contents, dict) and jsonschema.validators.validator_for(part.contents, dialect) is dialect:
            parts.extend(part.subresources())
            part.contents.pop("$schema", None)
    # An empty registry, because the default one fetches remote references.
    return jsonschema.validators.extend(dialect, timed)(schema, registry=referencing.Registry())
