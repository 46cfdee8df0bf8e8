"""Whether an output has the form that its case asks for."""

import json
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from det_pipeline.metrics.canonical import NOT_JSON, json_value, without_fence
from det_pipeline.metrics.patterns import is_found
from det_pipeline.metrics.replies import Output
from det_pipeline.suite.case import Case

_TIMED_RE = SimpleNamespace(search=is_found)
_SWAPPING = threading.Lock()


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
        with _timed_patterns():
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


@contextmanager
def _timed_patterns() -> Iterator[None]:
    """jsonschema has no hook for its regular expressions, so its `re` is swapped while it validates."""
    from jsonschema import _keywords, _legacy_keywords, _utils

    scopes = [vars(module) for module in (_keywords, _legacy_keywords, _utils)]
    with _SWAPPING:
        try:
            for scope in scopes:
                scope["re"] = _TIMED_RE
            yield
        finally:
            for scope in scopes:
                scope["re"] = re


@lru_cache(maxsize=1024)
def _validator(schema_json: str) -> Any:
    import jsonschema
    import referencing

    def additional_properties(validator: Any, allowed: Any, instance: Any, parent: Any) -> Any:
        # jsonschema joins the key patterns into one, which lets one's flags and groups leak into the next.
        if isinstance(instance, dict) and (patterns := parent.get("patternProperties")):
            instance = {key: item for key, item in instance.items() if not any(is_found(p, key) for p in patterns)}
            parent = {"properties": parent.get("properties", {})}
        return dialect.VALIDATORS["additionalProperties"](validator, allowed, instance, parent)

    schema = json.loads(schema_json)
    dialect = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    # Left in, it would bring the stock validator back at each reference to the root.
    schema.pop("$schema", None)
    extended = jsonschema.validators.extend(dialect, {"additionalProperties": additional_properties})
    # An empty registry, because the default one fetches remote references.
    return extended(schema, registry=referencing.Registry())
