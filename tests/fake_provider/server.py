"""The HTTP side of the fake provider."""

import asyncio
import inspect
import json
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from aiohttp import web

from tests.fake_provider import wire
from tests.fake_provider.script import Reply, Request


class FakeProvider:
    def __init__(self, answer=lambda request: "ok", models=(), port=0, tls=None, keep_requests=True):
        self.answer = answer
        self.models = list(models)
        self.page_size = 2
        # Gets the query of a request for the model list; a Reply that it returns replaces that page.
        self.list_answer = lambda query: None
        self.requests = []
        self.port = port
        self._tls, self._keep_requests = tls, keep_requests
        self._repeats, self._count, self._in_flight = Counter(), 0, 0

    @property
    def base_url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self.serve(ready.set)), daemon=True)
        self._thread.start()
        assert ready.wait(30), "the fake provider did not start"
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def serve(self, on_ready):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        server = web.Server(self._handle, access_log=None, handler_cancellation=True)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", self.port, ssl_context=self._tls, backlog=1024).start()
        self.port = runner.addresses[0][1]
        on_ready()
        await self._closing.wait()
        await runner.cleanup()

    async def _handle(self, http):
        received_at = time.monotonic()
        if http.method == "GET":
            protocol = "gemini" if "pageSize" in http.query else "chat"
            reply = self.list_answer(http.query)
            reply = reply or Reply(body=wire.model_page(protocol, self.models, http.query, self.page_size))
            return await _send(http, reply, reply.body or {}, received_at)
        self._in_flight += 1
        try:
            request = self._read(http, json.loads(await http.content.read()), received_at)
            reply = self.answer(request)
            reply = await reply if inspect.isawaitable(reply) else reply
            reply = Reply(reply) if isinstance(reply, str) else reply
            return await _send(http, reply, _content(request, reply), received_at)
        finally:
            self._in_flight -= 1

    def _read(self, http, body, received_at):
        if "contents" in body:
            protocol, prompt = "gemini", body["contents"][-1]["parts"][0]["text"]
            model, _, action = http.path.partition("/models/")[2].rpartition(":")
            is_stream = action == "streamGenerateContent"
        else:
            protocol = {"responses": "responses", "messages": "anthropic"}.get(http.path.rpartition("/")[2], "chat")
            turns = body.get("messages") or body["input"]
            prompt = turns if isinstance(turns, str) else [t["content"] for t in turns if t["role"] == "user"][-1]
            model, is_stream = body.get("model"), bool(body.get("stream"))
        headers = {name.lower(): value for name, value in http.headers.items()}
        counts = (self._count, self._repeats[model, prompt], self._in_flight)
        request = Request(protocol, http.path_qs, headers, body, model, prompt, is_stream, *counts, received_at)
        self._count += 1
        self._repeats[model, prompt] += 1
        if self._keep_requests:
            self.requests.append(request)
        return request


def _content(request, reply):
    if reply.body is not None:
        return reply.body
    if reply.status != 200:
        return {"error": {"message": reply.text or f"scripted status {reply.status}", "type": "error", "code": None}}
    content = getattr(wire, request.protocol)(request, reply)
    if isinstance(content, dict):
        return content
    opening, pieces, closing = content
    if reply.fault:
        return [opening, *pieces, closing]
    return [opening, *pieces[:-1], pieces[-1] + closing] if reply.delay_s else [b"".join([opening, *pieces, closing])]


async def _sleep_until(moment):
    if (wait := moment - time.monotonic()) > 0:
        await asyncio.sleep(wait)


async def _fail(http, fault):
    if fault.startswith("stall"):
        await asyncio.Event().wait()
    if fault.startswith("reset"):
        http.transport.abort()


async def _send(http, reply, content, received_at):
    """The first of a list of pieces goes at once, and the others evenly over the delay."""
    is_stream = isinstance(content, list)
    headers = {"content-type": "text/event-stream" if is_stream else "application/json", **reply.headers}
    if reply.fault in ("reset", "stall"):
        await _fail(http, reply.fault)
        return web.Response()
    if isinstance(content, dict):
        content = json.dumps(content).encode()
    pieces = content if is_stream else [content[: len(content) // 2], b""] if reply.fault else [content]
    if len(pieces) == 1 and not reply.fault:
        await _sleep_until(received_at + reply.delay_s)
        return web.Response(body=pieces[0], status=reply.status, headers=headers)
    response = web.StreamResponse(status=reply.status, headers=headers)
    with suppress(ConnectionError):
        await response.prepare(http)
        for index, piece in enumerate(pieces[:-1] if reply.fault else pieces):
            await _sleep_until(received_at + reply.delay_s * index / max(1, len(pieces) - 1))
            await response.write(piece)
        if reply.fault:
            await _fail(http, reply.fault)
    return response


@contextmanager
def provider_process(*options):
    """Yield the base URL of a fake provider in a process of its own."""
    command = [sys.executable, "-m", "tests.fake_provider", *map(str, options)]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()
