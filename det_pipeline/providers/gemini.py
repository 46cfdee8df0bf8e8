"""Gemini generateContent."""

from typing import Any
from urllib.parse import quote

from det_pipeline.config.versions import Version
from det_pipeline.providers.address import url_of
from det_pipeline.providers.prompt import Prompt
from det_pipeline.providers.reply import Reply, ToolCall, arguments_text, total

ENDINGS = {
    "STOP": "stop",
    **dict.fromkeys(("MAX_TOKENS", "CONTINUATION"), "cut_off"),
    **dict.fromkeys(("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"), "refusal"),
    **dict.fromkeys(("MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "OTHER"), "failed"),
}
# Every other parameter belongs inside generationConfig.
_TOP_LEVEL = ("safetySettings", "toolConfig", "cachedContent", "labels", "tools")


def _api_root(version: Version) -> str:
    return f"/{version.api_version or 'v1beta'}"


def url(version: Version, stream: bool) -> str:
    model = quote(str(version.model).removeprefix("models/"), safe="")
    action, query = ("streamGenerateContent", {"alt": "sse"}) if stream else ("generateContent", None)
    return url_of(version, f"/models/{model}:{action}", _api_root(version), query)


def models_url(version: Version) -> str:
    return url_of(version, "/models", _api_root(version), {"pageSize": "1000"})


def headers(version: Version, key: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def body(version: Version, prompt: Prompt, stream: bool) -> dict[str, Any]:
    config = prompt.renamed_params(max_tokens="maxOutputTokens", top_p="topP", top_k="topK", stop="stopSequences")
    config |= config.pop("generationConfig", {})
    if isinstance(config.get("stopSequences"), str):
        config["stopSequences"] = [config["stopSequences"]]
    if "reasoning_effort" in config:
        config["thinkingConfig"] = {**config.get("thinkingConfig", {}), "thinkingLevel": config.pop("reasoning_effort")}
    if prompt.schema is not None:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": prompt.schema}
    sent = {name: config.pop(name) for name in _TOP_LEVEL if name in config}
    sent["contents"] = [
        {"role": "model" if turn["role"] == "assistant" else "user", "parts": [{"text": turn["content"]}]}
        for turn in prompt.turns
    ]
    sent["generationConfig"] = config
    if prompt.system:
        sent["systemInstruction"] = {"parts": [{"text": prompt.system}]}
    if prompt.tools:
        sent["tools"] = [{"functionDeclarations": prompt.tools}]
    return sent


def read_body(reply: Reply, data: dict[str, Any]) -> None:
    read_event(reply, data)
    reply.is_complete = reply.is_complete or bool(data.get("candidates"))


def read_event(reply: Reply, data: dict[str, Any]) -> None:
    reply.response_id = data.get("responseId") or reply.response_id
    reply.served_model = data.get("modelVersion") or reply.served_model
    if usage := data.get("usageMetadata"):
        reply.input_tokens, reply.cached_tokens = usage.get("promptTokenCount"), usage.get("cachedContentTokenCount")
        reply.reasoning_tokens = usage.get("thoughtsTokenCount")
        reply.output_tokens = total(usage.get("candidatesTokenCount"), reply.reasoning_tokens)
    if blocked := (data.get("promptFeedback") or {}).get("blockReason"):
        reply.finish_reason, reply.ending = blocked, "refusal"
    for candidate in (data.get("candidates") or [])[:1]:
        for part in (candidate.get("content") or {}).get("parts") or ():
            (reply.add_reasoning if part.get("thought") else reply.add_text)(part.get("text"))
            if call := part.get("functionCall"):
                arguments = arguments_text(call.get("args") or {})
                reply.tool_calls[len(reply.tool_calls)] = ToolCall(call.get("id"), call["name"], arguments)
        reply.finish(candidate.get("finishReason"), ENDINGS)
    reply.is_complete = reply.finish_reason is not None
