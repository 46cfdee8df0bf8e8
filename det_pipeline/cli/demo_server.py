"""A real model server on loopback, for the demo."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import httpx

from det_pipeline.errors import InputError, PipelineError

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Long enough to download the model's 270 MB on a slow line.
_START_TIMEOUT_S = 1200


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve_model(*options: str, port: int | None = None) -> Iterator[str]:
    """Run `transformers serve` with these options, and yield its base URL once it has answered a call."""
    if find_spec("fastapi") is None or find_spec("openai") is None:
        raise InputError('The demo needs a model server. Install it from the checkout: pip install ".[demo]"')
    port = port or free_port()
    program = [sys.executable, "-m", "transformers.cli.transformers", "serve", MODEL]
    base_url = f"http://127.0.0.1:{port}/v1"
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        server = subprocess.Popen(
            [*program, "--host", "127.0.0.1", "--port", str(port), *options], stdout=log, stderr=log
        )
        try:
            if not _wait_until_answering(server, base_url):
                log.seek(0)
                raise PipelineError(
                    f"`transformers serve` did not start; it needs to download {MODEL} from huggingface.co once. "
                    f"Its last words:\n{log.read()[-1500:]}"
                )
            yield base_url
        finally:
            server.kill()
            server.wait()


def _wait_until_answering(server: subprocess.Popen[bytes], base_url: str) -> bool:
    """With a real call, so that the first measured one does not pay for warming up."""
    body = {"model": MODEL, "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 2, "temperature": 0}
    deadline = time.monotonic() + _START_TIMEOUT_S
    with httpx.Client(trust_env=False, timeout=_START_TIMEOUT_S) as client:
        while server.poll() is None and time.monotonic() < deadline:
            try:
                return client.post(f"{base_url}/chat/completions", json=body).is_success
            except httpx.TransportError:
                time.sleep(0.25)
    return False
