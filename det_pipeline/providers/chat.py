"""OpenAI Chat Completions, and the many servers that speak it."""

from typing import Any
from urllib.parse import quote, urlsplit

from det_pipeline.config.versions import Version
from det_pipeline.providers.address import base_url, url_of
from det_pipeline.providers.prompt import Prompt
from det_pipeline.providers.reply import Reply, ToolCall, arguments_text

ENDINGS = {
    **dict.fromkeys(("stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence"), "stop"),
    **dict.fromkeys(("length", "model_length"), "cut_off"),
    "content_filter": "refusal",
    **dict.fromkeys(("error", "insufficient_system_resource", "abort"), "aborted"),
}


def _is_azure(version: Version) -> bool:
    return version.provider == "azure" or str(urlsplit(base_url(version)).hostname).endswith(".openai.azure.com")


def _url(version: Version, path: str, deployment: str = "") -> str:
    query = {"api-version": version.api_version} if version.api_version else None
    if _is_azure(version) and not urlsplit(base_url(version)).path:
        path = f"/openai{deployment}{path}" if version.api_version else f"/openai/v1{path}"
    return url_of(version, path, query=query)


def url(version: Version, stream: bool) -> str:
    return _url(version, "/chat/completions", f"/deployments/{quote(str(version.model), safe='')}")


def models_url(version: Version) -> str:
    return _url(version, "/models")


def headers(version: Version, key: str | None) -> dict[str, str]:
    if not key:
        return {}
    # An Entra token is a JWT, and Azure takes it only as a bearer.
    return {"api-key": key} if _is_azure(version) and not key.startswith("eyJ") else {"authorization": f"Bearer {key}"}


def body(version: Version, prompt: Prompt, stream: bool) -> dict[str, Any]:
    if version.provider == "ollama":
        prompt.refuse_params("max_completion_tokens", "tool_choice", reason="Ollama ignores it")
    # OpenAI's reasoning models refuse the old name, and some other servers ignore the new one.
    takes_new_name = _is_azure(version) or urlsplit(base_url(version)).hostname == "api.openai.com"
    sent: dict[str, Any] = {"model": version.model, "messages": prompt.messages}
    if stream:
        sent |= {"stream": True, "stream_options": {"include_usage": True}}
    if prompt.tools:
        sent["tools"] = [{"type": "function", "function": tool} for tool in prompt.tools]
    if prompt.schema is not None:
        prompt.refuse_params("response_format", reason="`send_schema` sets it")
        schema = {"name": "answer", "schema": prompt.schema, "strict": True}
        sent["response_format"] = {"type": "json_schema", "json_schema": schema}
    sent |= prompt.renamed_params(max_tokens="max_completion_tokens") if takes_new_name else prompt.params
    if not sent.get("stream_options"):
        sent.pop("stream_options", None)
    return sent


def read_body(reply: Reply, data: dict[str, Any]) -> None:
    _read(reply, data, "message")
    reply.is_complete = any(choice.get("message") is not None for choice in data.get("choices") or ())


def read_event(reply: Reply, data: dict[str, Any]) -> None:
    _read(reply, data, "delta")
    reply.is_complete = reply.finish_reason is not None


def _read(reply: Reply, data: dict[str, Any], part: str) -> None:
    get = data.get
    # Azure's filter chunks carry these as empty strings.
    reply.response_id = get("id") or reply.response_id
    reply.created = get("created") or reply.created
    reply.served_model = get("model") or reply.served_model
    reply.fingerprint = get("system_fingerprint") or reply.fingerprint
    reply.upstream = get("provider") or reply.upstream
    if usage := get("usage"):
        reply.input_tokens, reply.output_tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
        details = usage.get("prompt_tokens_details") or {}
        reply.cached_tokens = details.get("cached_tokens", usage.get("prompt_cache_hit_tokens"))
        reply.reasoning_tokens = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    if choices := get("choices"):
        choice = choices[0]
        reply.error = choice.get("error") or reply.error
        if message := choice.get(part):
            _read_message(reply, message)
        reply.finish(choice.get("finish_reason"), ENDINGS)


def _read_message(reply: Reply, message: dict[str, Any]) -> None:
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    reply.add_text(content)
    reply.add_reasoning(message.get("reasoning") or message.get("reasoning_content"))
    if refusal := message.get("refusal"):
        reply.add_text(refusal)
        reply.ending = "refusal"
    legacy = [{"index": 0, "function": message["function_call"]}] if message.get("function_call") else ()
    for fragment in message.get("tool_calls") or legacy:
        function = fragment.get("function") or {}
        index = fragment.get("index")
        if index is None:
            # Without an index, a name opens the next call.
            index = len(reply.tool_calls) - (not function.get("name"))
        call = reply.tool_calls.setdefault(index, ToolCall())
        call.id = fragment.get("id") or call.id
        if (name := function.get("name")) and name != call.name:
            call.name += name
        if (arguments := function.get("arguments")) is not None:
            call.arguments += arguments_text(arguments)
