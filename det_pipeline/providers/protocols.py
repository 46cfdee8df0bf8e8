"""The wire protocols behind one interface."""

import json
from typing import Any, Protocol

from det_pipeline.config.versions import Version
from det_pipeline.errors import InputError
from det_pipeline.providers import anthropic, chat, gemini, responses
from det_pipeline.providers.prompt import Prompt, prompt_of
from det_pipeline.providers.reply import Reply
from det_pipeline.providers.vendors import VENDORS
from det_pipeline.suite.case import Case


class WireProtocol(Protocol):
    def url(self, version: Version, stream: bool) -> str: ...
    def models_url(self, version: Version) -> str: ...
    def headers(self, version: Version, key: str | None) -> dict[str, str]: ...
    def body(self, version: Version, prompt: Prompt, stream: bool) -> dict[str, Any]: ...
    def read_body(self, reply: Reply, data: dict[str, Any]) -> None: ...
    def read_event(self, reply: Reply, data: dict[str, Any]) -> None: ...


_PROTOCOLS: dict[str, WireProtocol] = {"chat": chat, "responses": responses, "anthropic": anthropic, "gemini": gemini}


def protocol_of(version: Version) -> WireProtocol:
    return _PROTOCOLS[VENDORS[version.provider].protocol]


def request_body(version: Version, case: Case, stream: bool) -> str:
    """The JSON that is sent and stored."""
    prompt = prompt_of(version, case)
    own_keys = ("model", "messages", "input", "contents", "system", "instructions", "stream")
    prompt.refuse_params(*own_keys, reason="the version, the case or `sampling` sets it")
    if prompt.tools:
        prompt.refuse_params("tools", reason="the case has `tools` of its own")
    if any(prompt.params.get(name, 1) != 1 for name in ("n", "candidateCount")):
        raise InputError("`params` asks for several answers a call, and only one is read. Use `repeats` instead.")
    try:
        return json.dumps(protocol_of(version).body(version, prompt, stream), ensure_ascii=False, allow_nan=False)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"`params` cannot be sent: {error}. Mend that value.") from None
