"""One timed attempt at a call over HTTP."""

import asyncio
import time
from collections.abc import AsyncIterable
from contextlib import aclosing
from functools import lru_cache
from typing import Any, cast

import aiohttp
import httpx

from det_pipeline.config.versions import Sampling, Version
from det_pipeline.escaping import storable
from det_pipeline.providers.failures import classify, is_blocked_prompt
from det_pipeline.providers.headers import CACHE_BYPASS, kept_headers
from det_pipeline.providers.keys import request_headers
from det_pipeline.providers.protocols import protocol_of, request_body
from det_pipeline.providers.reading import MALFORMED, ReplyReader, parse_json
from det_pipeline.providers.reply import Attempt, Failure, Kind
from det_pipeline.providers.transport import timed_attempt, timed_transport
from det_pipeline.suite.case import Case

CONNECT_TIMEOUT_S = 10
# How long a finished stream may stay open: for its usage chunk, and after [DONE] so that the connection is kept.
_LINGER_S, _LINGER_AFTER_DONE_S = 5, 0.1
_ERROR_BODY_BYTES = 64_000
_NETWORK_ERRORS = (httpx.HTTPError, aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)


class HttpCaller:
    def __init__(self, version: Version, sampling: Sampling) -> None:
        self._version, self._sampling, self._protocol = version, sampling, protocol_of(version)
        url = self._protocol.url(version, sampling.stream)
        self._url, self._transport = httpx.URL(url), timed_transport(url)
        # A compressor would hold tokens back.
        standard = {"content-type": "application/json", "accept-encoding": "identity", "user-agent": "det-pipeline"}
        self._headers = standard | CACHE_BYPASS | request_headers(version)
        self._built = lru_cache(maxsize=4096)(self._build)

    def request(self, case: Case) -> str:
        return storable(request_body(self._version, case, self._sampling.stream))

    def _build(self, body: str) -> httpx.Request:
        extensions = {"timeout": {"connect": CONNECT_TIMEOUT_S}}
        return httpx.Request("POST", self._url, headers=self._headers, content=body, extensions=extensions)

    async def call(self, request: str) -> Attempt:
        attempt = Attempt()
        timed_attempt.set(attempt)
        reader = ReplyReader(self._protocol, attempt)
        try:
            await self._exchange(request, attempt, reader)
            if attempt.reply.error is not None and attempt.failure is None:
                self._read_error(request, attempt, attempt.reply.error, attempt.headers)
        except MALFORMED as error:
            attempt.failure = Failure(Kind.BROKEN_REPLY, f"The reply could not be read: {error}")
        if attempt.failure is None and not attempt.reply.is_complete:
            opening = reader.opening.decode(errors="replace")
            fault = "reached [DONE] with no finish reason" if reader.is_done else "ended before it was complete"
            attempt.failure = Failure(Kind.BROKEN_REPLY, f"The reply {fault}. It began: {opening}")
        if attempt.failure or attempt.ended_at is None:
            attempt.ended_at = time.perf_counter()
        return attempt

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _exchange(self, request: str, attempt: Attempt, reader: ReplyReader) -> None:
        try:
            async with asyncio.timeout(self._sampling.timeout_s) as deadline:
                response = await self._transport.handle_async_request(self._built(request))
                async with aclosing(response):
                    attempt.status, attempt.headers = response.status_code, kept_headers(response.headers.raw)
                    if response.is_success:
                        await self._read_reply(response, attempt, reader, deadline)
                    else:
                        self._read_error(request, attempt, await _error_of(response), response.headers)
        except _NETWORK_ERRORS as error:
            reason = str(error) or type(error).__name__
            if attempt.sent_at is None:
                attempt.failure = Failure(Kind.UNREACHABLE, f"No connection: {reason}")
            elif attempt.reply.is_complete:
                return
            elif deadline.expired():
                limit = f"No whole reply within {self._sampling.timeout_s:g} s (`sampling.timeout_s`)."
                attempt.failure = Failure(Kind.TIMEOUT, limit)
            else:
                attempt.failure = Failure(Kind.CONNECTION, f"The connection broke: {reason}")

    async def _read_reply(
        self, response: httpx.Response, attempt: Attempt, reader: ReplyReader, deadline: asyncio.Timeout
    ) -> None:
        room, linger = self._sampling.max_reply_mb * 1e6, None
        async for chunk in _chunks(response):
            now = time.perf_counter()
            room -= len(chunk)
            if room < 0:
                limit = f"The reply is over {self._sampling.max_reply_mb:g} MB (`sampling.max_reply_mb`)."
                attempt.failure = Failure(Kind.TOO_LARGE, limit)
                return
            reader.feed(chunk, now)
            if attempt.reply.error is not None:
                return
            if attempt.reply.is_complete and linger != (wait := _LINGER_AFTER_DONE_S if reader.is_done else _LINGER_S):
                linger = wait
                if not deadline.expired():
                    deadline.reschedule(min(deadline.when() or 0, asyncio.get_running_loop().time() + wait))
        reader.close()

    def _read_error(self, request: str, attempt: Attempt, error: Any, headers: Any) -> None:
        if is_blocked_prompt(error):
            reply = attempt.reply
            reply.finish_reason, reply.ending, reply.is_complete, reply.error = "content_filter", "refusal", True, None
        else:
            attempt.failure = classify(attempt.status or 0, error, headers, request, self._version.provider)


def _chunks(response: httpx.Response) -> AsyncIterable[bytes]:
    """httpx's decoding layers take a tenth of a call's time, so they are used only when there is work for them."""
    is_encoded = any(name.lower() == b"content-encoding" for name, _ in response.headers.raw)
    return response.aiter_bytes() if is_encoded else cast(httpx.AsyncByteStream, response.stream)


async def _error_of(response: httpx.Response) -> Any:
    """The `error` of a JSON body, else the body itself, which may be HTML or empty."""
    body = b""
    async for chunk in _chunks(response):
        body += chunk
        if len(body) > _ERROR_BODY_BYTES:
            break
    try:
        data = parse_json(body)
        data = data[0] if isinstance(data, list) else data
        return data["error"] if isinstance(data.get("error"), dict) else data
    except MALFORMED:
        return body.decode(errors="replace")
