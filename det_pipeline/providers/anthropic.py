"""Anthropic Messages."""

from typing import Any

from det_pipeline.config.versions import Version
from det_pipeline.errors import InputError
from det_pipeline.providers.address import url_of
from det_pipeline.providers.prompt import Prompt
from det_pipeline.providers.reply import Reply, ToolCall, arguments_text, total

# Later versions of the API have no temperature.
DEFAULT_API_VERSION = "2023-06-01"
ENDINGS = {
    **dict.fromkeys(("end_turn", "stop_sequence", "tool_use"), "stop"),
    **dict.fromkeys(("max_tokens", "model_context_window_exceeded", "pause_turn"), "cut_off"),
    "refusal": "refusal",
    "schema_enforcement_failed": "failed",
}


def url(version: Version, stream: bool) -> str:
    return url_of(version, "/messages", "/v1")


def models_url(version: Version) -> str:
    return url_of(version, "/models", "/v1", {"limit": "1000"})


def headers(version: Version, key: str | None) -> dict[str, str]:
    return {"anthropic-version": version.api_version or DEFAULT_API_VERSION} | ({"x-api-key": key} if key else {})


def body(version: Version, prompt: Prompt, stream: bool) -> dict[str, Any]:
    prompt.refuse_params("seed", reason="Anthropic has no such parameter")
    if "max_tokens" not in prompt.params:
        raise InputError("Anthropic requires `max_tokens`. Give it a number in `params`.")
    sent = {"model": version.model, "messages": prompt.turns, **prompt.renamed_params(stop="stop_sequences")}
    if isinstance(sent.get("stop_sequences"), str):
        sent["stop_sequences"] = [sent["stop_sequences"]]
    if prompt.system:
        sent["system"] = prompt.system
    if stream:
        sent["stream"] = True
    if prompt.tools:
        sent["tools"] = [
            {("input_schema" if key == "parameters" else key): value for key, value in tool.items()}
            for tool in prompt.tools
        ]
    if "reasoning_effort" in sent:
        sent["output_config"] = {**sent.get("output_config", {}), "effort": sent.pop("reasoning_effort")}
    if prompt.schema is not None:
        schema = {"type": "json_schema", "schema": prompt.schema}
        sent["output_config"] = {**sent.get("output_config", {}), "format": schema}
    return sent


def read_body(reply: Reply, data: dict[str, Any]) -> None:
    _read_message(reply, data)
    reply.is_complete = data.get("content") is not None


def read_event(reply: Reply, data: dict[str, Any]) -> None:
    match data.get("type"):
        case "content_block_delta":
            delta = data["delta"]
            reply.add_text(delta.get("text"))
            reply.add_reasoning(delta.get("thinking"))
            if delta.get("partial_json") and (call := reply.tool_calls.get(data["index"])):
                call.arguments += delta["partial_json"]
        case "message_start":
            _read_message(reply, data["message"])
        case "content_block_start":
            block = data["content_block"]
            _read_block(reply, data["index"], {**block, "input": block.get("input") or ""})
        case "content_block_stop" if call := reply.tool_calls.get(data.get("index")):
            call.arguments = call.arguments or "{}"
        case "message_delta":
            reply.finish(data["delta"].get("stop_reason"), ENDINGS)
            _read_usage(reply, data.get("usage") or {})
        case "message_stop":
            reply.is_complete = True


def _read_message(reply: Reply, message: dict[str, Any]) -> None:
    reply.response_id, reply.served_model = message.get("id"), message.get("model")
    for index, block in enumerate(message.get("content") or ()):
        _read_block(reply, index, block)
    reply.finish(message.get("stop_reason"), ENDINGS)
    _read_usage(reply, message.get("usage") or {})


def _read_block(reply: Reply, index: int, block: dict[str, Any]) -> None:
    match block["type"]:
        case "text":
            reply.add_text(block.get("text"))
        case "thinking":
            reply.add_reasoning(block.get("thinking"))
        case "tool_use":
            reply.tool_calls[index] = ToolCall(block.get("id"), block["name"], arguments_text(block["input"]))


def _read_usage(reply: Reply, usage: dict[str, Any]) -> None:
    """Counts are cumulative, and a later event may leave some out."""
    if usage.get("cache_read_input_tokens") is not None:
        reply.cached_tokens = usage["cache_read_input_tokens"]
    if usage.get("input_tokens") is not None:
        reply.input_tokens = total(usage["input_tokens"], reply.cached_tokens, usage.get("cache_creation_input_tokens"))
    reply.output_tokens = usage.get("output_tokens", reply.output_tokens)
    reply.reasoning_tokens = (usage.get("output_tokens_details") or {}).get("thinking_tokens", reply.reasoning_tokens)
    reply.upstream = usage.get("inference_geo") or reply.upstream
