"""OpenAI Responses."""

from typing import Any

from det_pipeline.config.versions import Version
from det_pipeline.providers import chat
from det_pipeline.providers.address import url_of
from det_pipeline.providers.prompt import Prompt
from det_pipeline.providers.reply import Reply, ToolCall, arguments_text

ENDINGS = {
    "completed": "stop",
    **dict.fromkeys(("max_output_tokens", "reasoning_deadline_exceeded"), "cut_off"),
    "content_filter": "refusal",
    **dict.fromkeys(("failed", "cancelled"), "aborted"),
}

headers = chat.headers
models_url = chat.models_url


def url(version: Version, stream: bool) -> str:
    return url_of(version, "/responses", query={"api-version": version.api_version} if version.api_version else None)


def body(version: Version, prompt: Prompt, stream: bool) -> dict[str, Any]:
    prompt.refuse_params("seed", "stop", reason="the Responses protocol has no such parameter")
    sent: dict[str, Any] = {"model": version.model, "input": prompt.turns, "store": False}
    sent |= prompt.renamed_params(max_tokens="max_output_tokens")
    if "reasoning_effort" in sent:
        sent["reasoning"] = {**prompt.params.get("reasoning", {}), "effort": sent.pop("reasoning_effort")}
    if prompt.system:
        sent["instructions"] = prompt.system
    if stream:
        sent["stream"] = True
    if prompt.tools:
        sent["tools"] = [{"type": "function", **tool} for tool in prompt.tools]
    if prompt.schema is not None:
        schema = {"type": "json_schema", "name": "answer", "schema": prompt.schema, "strict": True}
        sent["text"] = {**prompt.params.get("text", {}), "format": schema}
    return sent


def read_body(reply: Reply, data: dict[str, Any]) -> None:
    # Some gateways end a stream with an empty `output`, and then the deltas are all there is.
    if data.get("output"):
        reply.text, reply.reasoning, reply.tool_calls = [], [], {}
    reply.response_id, reply.served_model, reply.error = data.get("id"), data.get("model"), data.get("error")
    for index, item in enumerate(data.get("output") or ()):
        if item["type"] == "function_call":
            reply.tool_calls[index] = ToolCall(item.get("call_id"), item["name"], arguments_text(item["arguments"]))
        elif item["type"] == "reasoning" or item.get("phase") == "commentary":
            for part in item.get("summary") or item.get("content") or ():
                reply.add_reasoning(part.get("text"))
        elif item["type"] == "message":
            for part in item.get("content") or ():
                reply.add_text(part.get("text") or part.get("refusal"))
                if part["type"] == "refusal":
                    reply.ending = "refusal"
    usage = data.get("usage") or {}
    reply.input_tokens, reply.output_tokens = usage.get("input_tokens"), usage.get("output_tokens")
    reply.cached_tokens = (usage.get("input_tokens_details") or {}).get("cached_tokens")
    reply.reasoning_tokens = (usage.get("output_tokens_details") or {}).get("reasoning_tokens")
    reply.finish((data.get("incomplete_details") or {}).get("reason") or data.get("status"), ENDINGS)
    has_result = data.get("output") is not None or reply.finish_reason is not None
    reply.is_complete = has_result and data.get("status") not in ("queued", "in_progress")


def read_event(reply: Reply, data: dict[str, Any]) -> None:
    match data.get("type"):
        case "response.output_item.added":
            item = data.get("item") or {}
            reply.is_commentary = item.get("phase") == "commentary"
            if item.get("type") == "function_call":
                reply.tool_calls[data.get("output_index")] = ToolCall(item.get("call_id"), item["name"])
        case "response.output_text.delta" | "response.refusal.delta":
            (reply.add_reasoning if reply.is_commentary else reply.add_text)(data.get("delta"))
        case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
            reply.add_reasoning(data.get("delta"))
        case "response.function_call_arguments.delta":
            reply.tool_calls.setdefault(data.get("output_index"), ToolCall()).arguments += data["delta"]
        case "response.completed" | "response.incomplete" | "response.failed":
            read_body(reply, data["response"])
