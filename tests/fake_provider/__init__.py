"""One scriptable loopback server for every test and benchmark: Chat, Responses, Anthropic, Gemini and model lists.

In a test, `answer` gets each `Request` and returns a text or a `Reply`. It runs on the server's one thread, so it
needs no lock and must not block: use `Reply(delay_s=...)`, or make it `async`.

    with FakeProvider(answer=lambda request: f"{request.model} says {request.repeat % 2}") as server:
        version = {"model": "m", "base_url": server.base_url}   # for every provider
        ...
        server.requests      # each has .model, .prompt, .body, .headers, .repeat, .in_flight
        server.answer = lambda request: Reply(status=429, headers={"retry-after": "1"})
        server.models = ["a", "b"]

For timing, give it a process of its own. Answers are 600 characters long, and a tenth of them differ from the rest:

    with provider_process("--delay-ms", "100") as base_url: ...
    python -m tests.fake_provider --port 8000 --delay-ms 1000 --chunks 50
"""

from tests.fake_provider.script import Reply, Request
from tests.fake_provider.server import FakeProvider, provider_process

__all__ = ["FakeProvider", "Reply", "Request", "provider_process"]
