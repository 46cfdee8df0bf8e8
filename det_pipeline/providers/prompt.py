"""What a version sends for a case, before any protocol's spelling."""

import re
from typing import Any, NamedTuple

from det_pipeline.config.versions import Version
from det_pipeline.errors import InputError
from det_pipeline.providers.vendors import VENDORS
from det_pipeline.suite.case import Case

DEFAULT_PARAMS = {"temperature": 0, "top_p": 1, "max_tokens": 1024}
PLACEHOLDER = re.compile(r"\{\{\s*([^\W\d][\w-]*)\s*\}\}")

# A provider's own spelling of a parameter takes the place of the portable one.
_PORTABLE_NAMES = {
    "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
    "maxOutputTokens": "max_tokens",
    "topP": "top_p",
}
_SYSTEM_ROLES = ("system", "developer")


class Prompt(NamedTuple):
    messages: list[dict[str, str]]
    params: dict[str, Any]
    tools: list[dict[str, Any]]
    schema: dict[str, Any] | None

    @property
    def system(self) -> str:
        return "\n\n".join(message["content"] for message in self.messages if message["role"] in _SYSTEM_ROLES)

    @property
    def turns(self) -> list[dict[str, str]]:
        return [message for message in self.messages if message["role"] not in _SYSTEM_ROLES]

    def renamed_params(self, **names: str) -> dict[str, Any]:
        return {names.get(name, name): value for name, value in self.params.items()}

    def refuse_params(self, *names: str, reason: str) -> None:
        for name in names:
            if name in self.params:
                raise InputError(f"`{name}` cannot be set in `params`: {reason}. Remove it.")


def params_of(version: Version, case_params: dict[str, Any] | None = None) -> dict[str, Any]:
    """The defaults, then the version's, then the case's. A null leaves one out."""
    defaults = {} if version.provider == "python" else DEFAULT_PARAMS
    params: dict[str, Any] = {}
    for layer in (defaults, VENDORS[version.provider].params or {}, version.params, case_params or {}):
        replaced = {_PORTABLE_NAMES.get(name, name) for name in layer}
        params = {name: value for name, value in params.items() if _PORTABLE_NAMES.get(name, name) not in replaced}
        params |= layer
    return {name: value for name, value in params.items() if value is not None}


def prompt_of(version: Version, case: Case) -> Prompt:
    if case.messages is not None:
        messages = list(case.messages)
    elif case.prompt is not None:
        messages = [{"role": "user", "content": case.prompt}]
    else:
        raise InputError("the case has no `prompt` or `messages` to send. Add one.")
    if version.template is not None:
        last = max(index for index, message in enumerate(messages) if message["role"] == "user")
        values = {**(case.vars or {}), "prompt": messages[last]["content"]}
        messages[last] = {"role": "user", "content": _filled(version.template, values)}
    if version.system:
        messages.insert(0, {"role": "system", "content": version.system})
    schema = case.json_schema if version.send_schema else None
    return Prompt(messages, params_of(version, case.params), case.tools or [], schema)


def _filled(template: str, values: dict[str, str]) -> str:
    try:
        # One pass, so that braces inside a value stay text.
        return PLACEHOLDER.sub(lambda found: values[found[1]], template)
    except KeyError as error:
        raise InputError(
            f"`template` uses {{{{{error.args[0]}}}}}, and the case has only: {', '.join(values)}. "
            "Add it to the case's `vars`."
        ) from None
