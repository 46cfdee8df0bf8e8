"""What a test's `answer` function receives and returns."""

from dataclasses import dataclass, field


@dataclass
class Request:
    protocol: str  # chat, responses, anthropic or gemini
    path: str
    headers: dict  # names in lower case
    body: dict
    model: str
    prompt: str  # the last user message
    is_stream: bool
    number: int  # requests before this one
    repeat: int  # requests before this one with the same model and prompt
    in_flight: int  # this one included
    received_at: float  # time.monotonic()


@dataclass
class Reply:
    text: str | None = ""
    reasoning: str | None = None
    tool_calls: list = field(default_factory=list)  # (name, arguments as a dict)
    ending: str = "stop"  # stop, cut_off, refusal, or a word to send as it is
    model: str | None = None  # the served model; by default the one asked for
    fingerprint: str | None = None
    response_id: str | None = None  # random by default
    extra: dict = field(default_factory=dict)  # more top-level keys for a Chat reply
    input_tokens: int = 10
    output_tokens: int = 5
    cached_tokens: int = 0

    delay_s: float = 0  # until the last byte
    chunks: int = 1  # pieces of a streamed text, evenly spaced over the delay
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Sent in place of the protocol's own body: a dict as JSON, bytes as they are, a list of bytes piece by piece.
    body: dict | bytes | list | None = None
    # reset: drop the connection. stall: never answer. truncate, reset_midway, stall_midway: the same in mid-body.
    fault: str | None = None
