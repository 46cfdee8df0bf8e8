"""Turning the bytes of a successful HTTP reply into a `Reply`, as they arrive."""

import json
from typing import Any

import orjson

from det_pipeline.providers.events import EventParser
from det_pipeline.providers.protocols import WireProtocol
from det_pipeline.providers.reply import Attempt

# What reading raises when a body is not JSON, or not of the protocol's shape.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


def parse_json(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # orjson refuses lone surrogates and broken UTF-8, which models do produce.
        return json.loads(data.decode("utf-8-sig", "surrogateescape"), strict=False)


def _error_in(data: dict[str, Any]) -> Any:
    """Most servers nest an error, and some send it flat."""
    return data.get("error") or (data if "error" in (data.get("type"), data.get("object")) else None)


class ReplyReader:
    """The body decides whether it is a stream, since servers ignore `stream` and mislabel what they send."""

    def __init__(self, protocol: WireProtocol, attempt: Attempt) -> None:
        self._protocol, self._attempt = protocol, attempt
        self._events: EventParser | None = None
        self._body: list[bytes] = []
        self._last_read_at = 0.0
        self.opening = b""
        self.is_done = False

    def feed(self, chunk: bytes, now: float) -> None:
        self._last_read_at = now
        if not self.opening:
            # Some servers send blank lines to keep a connection alive.
            self.opening = chunk = chunk.lstrip(b" \t\r\n\xef\xbb\xbf")
            if chunk and not chunk.startswith((b"{", b"[")):
                self._events = EventParser()
        if self._events is None:
            self._body.append(chunk)
        else:
            self._read_events(self._events.feed(chunk))

    def close(self) -> None:
        if self._events is not None:
            self._read_events(self._events.close())
        elif self.opening:
            reply, data = self._attempt.reply, parse_json(b"".join(self._body))
            self._attempt.ended_at = self._last_read_at
            if error := _error_in(data):
                reply.error = error
            else:
                self._protocol.read_body(reply, data)

    def _read_events(self, events: list[bytes]) -> None:
        attempt, reply, now = self._attempt, self._attempt.reply, self._last_read_at
        for event in events:
            if self.is_done:
                return
            attempt.ended_at = now
            if event.strip() == b"[DONE]":
                self.is_done = True
                return
            data = parse_json(event)
            if not isinstance(data, dict):
                continue
            if error := _error_in(data):
                reply.error, self.is_done = error, True
                return
            was_complete = reply.is_complete
            self._protocol.read_event(reply, data)
            if attempt.first_answer_at is None and not was_complete:
                self._note_first_tokens(now)

    def _note_first_tokens(self, now: float) -> None:
        attempt, reply = self._attempt, self._attempt.reply
        if attempt.first_token_at is None and (reply.text or reply.reasoning or reply.tool_calls):
            attempt.first_token_at = now
        if reply.tool_calls or reply.has_answer_begun():
            attempt.first_answer_at = now
