"""An attempt as a row of `calls`: judged usable or not, and made safe to store."""

import json
import time
from typing import Any

import orjson

from det_pipeline.config.versions import Version
from det_pipeline.escaping import storable
from det_pipeline.providers import headers
from det_pipeline.providers.keys import Redactor
from det_pipeline.providers.reply import Attempt, Failure, Kind
from det_pipeline.sampling.cost import price

_MESSAGE_CHARS = 600
_LABEL_CHARS = 300


def unusable_because(attempt: Attempt) -> Failure | None:
    """Why a reply that arrived whole is still no measurement."""
    reply = attempt.reply
    if signal := headers.cache_signal(attempt.headers):
        return Failure(Kind.CACHED, f"A gateway replayed this reply from its cache ({signal}). Turn that cache off.")
    if reply.ending in ("aborted", "failed"):
        # Asking again until the model manages it would hide how often it does not.
        kind = Kind.SERVER if reply.ending == "aborted" else Kind.GENERATION
        return Failure(kind, f"The generation failed, with the reason '{reply.finish_reason}'.")
    # Some servers give no reason, or a word of their own, when the limit runs out in mid-thought.
    is_cut_off = reply.ending == "cut_off" or (reply.reasoning and reply.ending in (None, "unknown"))
    if is_cut_off and not reply.tool_calls and not reply.answer_and_reasoning()[0].strip():
        return Failure(
            Kind.NO_ANSWER,
            "The model spent its whole token limit before any answer. Raise `max_tokens` in the version's `params`.",
        )
    return None


def attempt_row(attempt: Attempt, version: Version, redactor: Redactor) -> dict[str, Any]:
    reply, failure = attempt.reply, attempt.failure
    answer, reasoning = reply.answer_and_reasoning()

    def text(value: str) -> str:
        return redactor.text(_whole_characters(value))

    def label(value: Any) -> str | None:
        return text(str(value))[:_LABEL_CHARS] if value and isinstance(value, str | int) else None

    def since_sent(moment: float | None) -> float | None:
        return None if moment is None or attempt.sent_at is None else (moment - attempt.sent_at) * 1000

    tool_calls = [
        {"name": label(call.name) or "", "arguments": text(call.arguments), "id": label(call.id)}
        for call in reply.tool_calls.values()
    ]
    ending = "tool_call" if tool_calls and reply.ending == "stop" else reply.ending or "unknown"
    tokens = _count(reply.input_tokens), _count(reply.output_tokens), _count(reply.cached_tokens)
    kept = {name: label(value) or "" for name, value in attempt.headers.items()}
    age_s = time.perf_counter() - (attempt.sent_at or attempt.ended_at or 0)
    return {
        "started_at": int((time.time() - age_s) * 1e6),
        "output": text(answer) if answer or not failure else None,
        "reasoning": text(reasoning) or None,
        "tool_calls": json.dumps(tool_calls, ensure_ascii=False) if tool_calls else None,
        "ending": ending if not failure or failure.kind in (Kind.CACHED, Kind.NO_ANSWER) else None,
        "finish_reason": label(reply.finish_reason),
        "error": failure and safe_message(failure.message, redactor),
        "error_kind": failure and failure.kind.value,
        "http_status": attempt.status,
        "latency_ms": since_sent(attempt.ended_at),
        "ttft_ms": since_sent(attempt.first_token_at),
        "first_answer_ms": since_sent(attempt.first_answer_at),
        "input_tokens": tokens[0],
        "output_tokens": tokens[1],
        "cached_tokens": tokens[2],
        "reasoning_tokens": _count(reply.reasoning_tokens),
        "cost": price(version, *tokens),
        "request_id": headers.request_id(kept),
        "response_id": label(reply.response_id),
        # Not a column: only the journal keeps it, to recognise replays after a resume.
        "created": label(reply.created),
        # Azure's body names the deployment, and this header the model behind it.
        "served_model": kept.get("x-ms-served-model") or label(reply.served_model),
        "fingerprint": label(reply.fingerprint),
        "upstream": label(reply.upstream) or headers.upstream(kept),
        "headers": redactor.text(orjson.dumps(kept).decode()) if kept else None,
    }


def safe_message(message: str, redactor: Redactor) -> str:
    # Cut last, or the cut could leave a piece of a key too short to recognise.
    return " ".join(storable(redactor.message(message[: 10 * _MESSAGE_CHARS])).split())[:_MESSAGE_CHARS]


def _whole_characters(text: str) -> str:
    """Rejoin a surrogate pair that a stream split over two events, and spell out what stays alone."""
    if text.isascii():
        return text
    return storable(text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass"))


def _count(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**40 else None
