"""What the readers of promptfoo's and Inspect's logs share."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from det_pipeline.errors import InputError
from det_pipeline.suite.rules import as_text

Shape = TypeVar("Shape", bound=BaseModel)

# Both tools bring most providers' finish reasons to these words.
_ENDINGS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence"), "stop"),
    **dict.fromkeys(("tool_calls", "tool_use", "function_call"), "tool_call"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "cut_off"),
    **dict.fromkeys(("content_filter", "refusal"), "refusal"),
}


def parsed(shape: type[Shape], document: Any, tool: str) -> Shape:
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(
            f"This {tool} log is damaged, or in a form that is not known: `{where}`: {first['msg']}. "
            f"Have {tool} write it again."
        ) from None


def tool_call(name: str, arguments: Any, call_id: str | None) -> dict[str, str | None]:
    return {"name": name, "arguments": as_text(arguments), "id": call_id}


def failure(kind: str, message: str) -> dict[str, Any]:
    return {"output": None, "error": message, "error_kind": kind}


def reply(
    output: str, reasoning: str, tool_calls: list[dict[str, Any]], finish_reason: str | None, is_refusal: bool
) -> dict[str, Any]:
    """The columns for what a model said."""
    ending = "refusal" if is_refusal else _ENDINGS.get((finish_reason or "").lower(), "unknown")
    return {
        "output": output,
        "reasoning": reasoning or None,
        "tool_calls": as_text(tool_calls) if tool_calls else None,
        "ending": "tool_call" if tool_calls and ending in ("stop", "unknown") else ending,
        "finish_reason": finish_reason,
    }
