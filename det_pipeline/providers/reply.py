"""A reply as the protocols build it up, and the ways in which an attempt fails."""

import json
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

_THINK, _END_THINK = "<think>", "</think>"


class Kind(StrEnum):
    """The values of `calls.error_kind`."""

    RATE_LIMIT = "rate_limit"
    SERVER = "server"
    TIMEOUT = "timeout"
    CONNECTION = "connection"
    UNREACHABLE = "unreachable"
    BROKEN_REPLY = "broken_reply"
    AUTH = "auth"
    FORBIDDEN = "forbidden"
    QUOTA = "quota"
    UNKNOWN_MODEL = "unknown_model"
    REDIRECT = "redirect"
    PARAMETER = "parameter"
    BAD_REQUEST = "bad_request"
    GENERATION = "generation"
    TOO_LARGE = "too_large"
    CACHED = "cached"
    NO_ANSWER = "no_answer"
    EXCEPTION = "exception"


_TRANSIENT = {Kind.RATE_LIMIT, Kind.SERVER, Kind.TIMEOUT, Kind.CONNECTION, Kind.UNREACHABLE, Kind.BROKEN_REPLY}


@dataclass
class Failure:
    kind: Kind
    message: str
    retry_after_s: float | None = None
    # The server's own word on retrying, which overrides the kind.
    should_retry: bool | None = None
    # The name that the server rejected, for Kind.PARAMETER.
    parameter: str | None = None

    @property
    def is_transient(self) -> bool:
        return self.kind in _TRANSIENT if self.should_retry is None else self.should_retry


@dataclass(slots=True)
class ToolCall:
    id: str | None = None
    name: str = ""
    arguments: str = ""


@dataclass(slots=True)
class Reply:
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    tool_calls: dict[Any, ToolCall] = field(default_factory=dict)
    finish_reason: str | None = None
    # A value of `calls.ending`, or `aborted` (by the server) or `failed` (by the model), which are errors.
    ending: str | None = None
    # Whether the protocol's terminal signal has come. Without it a stream broke off.
    is_complete: bool = False
    # Whether the text now streaming is a remark on the way to the answer.
    is_commentary: bool = False
    # An error that the body reports, whatever the status.
    error: Any = None
    response_id: Any = None
    created: Any = None
    served_model: Any = None
    fingerprint: Any = None
    upstream: Any = None
    input_tokens: Any = None
    output_tokens: Any = None
    cached_tokens: Any = None
    reasoning_tokens: Any = None

    def add_text(self, text: str | None) -> None:
        if text:
            self.text.append(_checked_text(text))

    def add_reasoning(self, text: str | None) -> None:
        if text:
            self.reasoning.append(_checked_text(text))

    def has_answer_begun(self) -> bool:
        """Whether the text so far holds more than a leading <think> block. Asked after each piece until it does."""
        opening = "".join(self.text[:16]).lstrip()
        if opening.startswith(_THINK):
            return bool("".join(self.text[-16:]).partition(_END_THINK)[2].strip())
        return not _THINK.startswith(opening)

    def answer_and_reasoning(self) -> tuple[str, str]:
        """A server with no reasoning parser leaves a leading <think> block in the answer."""
        answer, reasoning = "".join(self.text), "".join(self.reasoning)
        if answer.lstrip().startswith(_THINK):
            thought, closed, rest = answer.lstrip().removeprefix(_THINK).partition(_END_THINK)
            if closed or self.ending == "cut_off":
                return rest.lstrip(), reasoning + thought
        return answer, reasoning

    def finish(self, reason: str | None, endings: dict[str, str]) -> None:
        """The first verdict of a filter stands, and a word that is not in `endings` is never taken for normal."""
        if reason:
            self.finish_reason = reason
            if self.ending != "refusal":
                self.ending = endings.get(reason, "unknown")


@dataclass(slots=True)
class Attempt:
    """One request and what came of it. Times are readings of `time.perf_counter`."""

    reply: Reply = field(default_factory=Reply)
    failure: Failure | None = None
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    sent_at: float | None = None
    first_token_at: float | None = None
    first_answer_at: float | None = None
    ended_at: float | None = None


def arguments_text(arguments: Any) -> str:
    """Some protocols give a tool's arguments as JSON text and others as an object."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def total(*counts: int | None) -> int | None:
    """A count that is missing is unknown, not zero."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _checked_text(text: Any) -> str:
    if not isinstance(text, str):
        raise TypeError(f"expected text, found {type(text).__name__}")
    return text
