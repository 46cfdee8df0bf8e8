"""A scripted reply in each protocol's spelling: the whole body, and the stream as (opening, pieces, closing)."""

import json
import secrets


def event(data, is_named=False):
    name = f"event: {data['type']}\n" if is_named else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode(errors="backslashreplace")


def _named(*events):
    return b"".join(event(data, is_named=True) for data in events)


def _pieces(reply):
    text, count = reply.text or "", reply.chunks
    return [text[len(text) * index // count : len(text) * (index + 1) // count] for index in range(count)]


def _halves(arguments):
    text = json.dumps(arguments)
    return text[: len(text) // 2], text[len(text) // 2 :]


def _id(prefix):
    return prefix + secrets.token_hex(12)


def chat(request, reply):
    normal = "tool_calls" if reply.tool_calls else "stop"
    finish = {"stop": normal, "cut_off": "length", "refusal": "content_filter"}.get(reply.ending, reply.ending)
    top = {
        "id": reply.response_id or _id("chatcmpl-"),
        "created": 1_800_000_000,
        "model": reply.model or request.model,
        "system_fingerprint": reply.fingerprint,
        **reply.extra,
    }
    usage = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }

    def call(name, arguments):
        return {"id": _id("call_"), "type": "function", "function": {"name": name, "arguments": arguments}}

    if not request.is_stream:
        message = {"role": "assistant", "content": reply.text}
        if reply.reasoning:
            message["reasoning_content"] = reply.reasoning
        if reply.tool_calls:
            message["tool_calls"] = [call(name, json.dumps(arguments)) for name, arguments in reply.tool_calls]
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return {**top, "object": "chat.completion", "choices": [choice], "usage": usage}

    top["object"] = "chat.completion.chunk"

    def chunk(delta, finish_reason=None):
        return event({**top, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

    opening = chunk({"role": "assistant", "content": ""})
    if reply.reasoning:
        opening += chunk({"reasoning_content": reply.reasoning})
    closing = b""
    for index, (name, arguments) in enumerate(reply.tool_calls):
        first, second = _halves(arguments)
        closing += chunk({"tool_calls": [{"index": index, **call(name, first)}]})
        closing += chunk({"tool_calls": [{"index": index, "function": {"arguments": second}}]})
    closing += chunk({}, finish) + event({**top, "choices": [], "usage": usage}) + b"data: [DONE]\n\n"
    return opening, [chunk({"content": piece}) for piece in _pieces(reply)], closing


def responses(request, reply):
    reason = {"stop": None, "cut_off": "max_output_tokens", "refusal": "content_filter"}.get(reply.ending, reply.ending)
    part = {"type": "output_text", "text": reply.text or "", "annotations": []}
    output = [{"type": "message", "id": _id("msg_"), "role": "assistant", "status": "completed", "content": [part]}]
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        output.insert(0, {"type": "reasoning", "id": _id("rs_"), "summary": summary})
    for name, arguments in reply.tool_calls:
        output.append(
            {"type": "function_call", "call_id": _id("call_"), "name": name, "arguments": json.dumps(arguments)}
        )
    whole = {
        "id": reply.response_id or _id("resp_"),
        "object": "response",
        "created_at": 1_800_000_000,
        "model": reply.model or request.model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }
    if not request.is_stream:
        return whole
    numbers = iter(range(1_000_000))

    def step(kind, **fields):
        return _named({"type": f"response.{kind}", "sequence_number": next(numbers), **fields})

    opening = step("created", response={**whole, "status": "in_progress", "output": [], "usage": None})
    place = {"item_id": "item", "output_index": 0}
    if reply.reasoning:
        opening += step("reasoning_summary_text.delta", delta=reply.reasoning, summary_index=0, **place)
    pieces = [step("output_text.delta", delta=piece, content_index=0, logprobs=[], **place) for piece in _pieces(reply)]
    return opening, pieces, step(whole["status"], response=whole)


def anthropic(request, reply):
    normal = "tool_use" if reply.tool_calls else "end_turn"
    stop = {"stop": normal, "cut_off": "max_tokens"}.get(reply.ending, reply.ending)
    thinking = [{"type": "thinking", "thinking": reply.reasoning, "signature": _id("")}] if reply.reasoning else []
    tools = [
        {"type": "tool_use", "id": _id("toolu_"), "name": name, "input": given} for name, given in reply.tool_calls
    ]
    usage = {
        "input_tokens": reply.input_tokens - reply.cached_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "output_tokens": reply.output_tokens,
    }
    whole = {
        "id": reply.response_id or _id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": reply.model or request.model,
        "content": [*thinking, {"type": "text", "text": reply.text or ""}, *tools],
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": usage,
    }
    if not request.is_stream:
        return whole

    def start(index, block):
        return _named({"type": "content_block_start", "index": index, "content_block": block})

    def delta(index, kind, **fields):
        return _named({"type": "content_block_delta", "index": index, "delta": {"type": kind, **fields}})

    def end(index):
        return _named({"type": "content_block_stop", "index": index})

    empty = {**whole, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    opening = _named({"type": "message_start", "message": empty}, {"type": "ping"})
    for block in thinking:
        opening += start(0, {**block, "thinking": ""}) + delta(0, "thinking_delta", thinking=reply.reasoning) + end(0)
    at = len(thinking)
    opening += start(at, {"type": "text", "text": ""})
    closing = end(at)
    for index, block in enumerate(tools, at + 1):
        halves = b"".join(delta(index, "input_json_delta", partial_json=half) for half in _halves(block["input"]))
        closing += start(index, {**block, "input": {}}) + halves + end(index)
    last = {"delta": {"stop_reason": stop, "stop_sequence": None}, "usage": {"output_tokens": reply.output_tokens}}
    closing += _named({"type": "message_delta", **last}, {"type": "message_stop"})
    return opening, [delta(at, "text_delta", text=piece) for piece in _pieces(reply)], closing


def gemini(request, reply):
    finish = {"stop": "STOP", "cut_off": "MAX_TOKENS", "refusal": "SAFETY"}.get(reply.ending, reply.ending)
    thoughts = [{"text": reply.reasoning, "thought": True}] if reply.reasoning else []
    calls = [{"functionCall": {"id": _id(""), "name": name, "args": given}} for name, given in reply.tool_calls]
    top = {"responseId": reply.response_id or _id(""), "modelVersion": reply.model or request.model}
    usage = {
        "promptTokenCount": reply.input_tokens,
        "candidatesTokenCount": reply.output_tokens,
        "cachedContentTokenCount": reply.cached_tokens,
    }

    def partial(parts, **candidate):
        return {**top, "candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **candidate}]}

    def last(parts):
        return {**partial(parts, finishReason=finish), "usageMetadata": usage}

    if not request.is_stream:
        return last([*thoughts, {"text": reply.text or ""}, *calls])
    opening = event(partial(thoughts)) if thoughts else b""
    return opening, [event(partial([{"text": piece}])) for piece in _pieces(reply)], event(last(calls))


def model_page(protocol, models, query, page_size):
    after = query.get("after") or query.get("after_id") or query.get("pageToken")
    start = models.index(after) + 1 if after else 0
    page, has_more = models[start : start + page_size], start + page_size < len(models)
    if protocol == "gemini":
        return {"models": [{"name": f"models/{name}"} for name in page], "nextPageToken": page[-1] if has_more else ""}
    data = [{"id": name, "object": "model", "created": 0, "owned_by": "tests"} for name in page]
    return {"object": "list", "data": data, "has_more": has_more, "last_id": page[-1] if page else None}
