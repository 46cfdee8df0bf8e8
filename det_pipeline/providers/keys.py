"""Keys: which one a host may get, and keeping them out of everything that is stored or shown."""

import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from det_pipeline.config.versions import SECRET_NAME, Version
from det_pipeline.errors import InputError
from det_pipeline.providers.address import base_url, origin
from det_pipeline.providers.protocols import protocol_of
from det_pipeline.providers.vendors import VENDORS

REDACTED = "[redacted]"
# Anything shorter is a placeholder such as EMPTY, and taking it out of answers would change them.
_SHORTEST_SECRET = 8
# Keys open with a public prefix such as sk-proj-, which an answer may well end in.
_SHORTEST_OPENING = 14
_TOKEN = re.compile(r"[\w*.+/=-]{8,}")


def key_variable(version: Version) -> str | None:
    vendor = VENDORS[version.provider]
    if version.api_key_env or not vendor.base_url:
        return version.api_key_env
    return vendor.key_variable if origin(base_url(version)) == origin(vendor.base_url) else None


def _variables(version: Version) -> list[str]:
    return [name for name in (key_variable(version), *version.headers_env.values()) if name]


def _value(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def key_problems(version: Version) -> list[str]:
    problems = []
    for variable in _variables(version):
        if not (value := _value(variable)):
            problems.append(f"the environment variable {variable} is not set. Export the key under that name.")
        elif not (value.isascii() and value.isprintable()):
            problems.append(f"{variable} holds a line break or a character that no key has. Copy the key again.")
    return problems


def request_headers(version: Version) -> dict[str, str]:
    if problems := key_problems(version):
        raise InputError(problems[0])
    variable = key_variable(version)
    own = version.headers | {name: _value(variable) for name, variable in version.headers_env.items()}
    standard = protocol_of(version).headers(version, _value(variable) if variable else None)
    return standard | {name.lower(): value for name, value in own.items()}


def _spellings(secret: str) -> tuple[str, ...]:
    """As it is, as some servers write it in JSON, and in a URL."""
    return secret, secret.replace("/", "\\/"), quote(secret, safe="", errors="replace")


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {spelling for secret in secrets if secret for spelling in _spellings(secret)}
        self._secrets = sorted(spellings, key=len, reverse=True)
        self._long_secrets = [secret for secret in self._secrets if len(secret) >= _SHORTEST_SECRET]

    @classmethod
    def of(cls, version: Version) -> "Redactor":
        secrets = [_value(variable) for variable in _variables(version)]
        # A header's value may be "Bearer KEY".
        secrets += [secret.rpartition(" ")[2] for secret in secrets]
        if version.provider == "python":
            # The function reads its own keys, so take whatever looks like one.
            named = (value for name, value in os.environ.items() if SECRET_NAME.search(name))
            secrets += [value for value in named if len(value) >= 12 and not os.path.isabs(value)]
        return cls(set(secrets))

    def text(self, text: str) -> str:
        for secret in self._long_secrets:
            text = text.replace(secret, REDACTED)
        # The token limit or a broken stream can cut an echo short.
        for secret in self._long_secrets:
            start = text.rfind(secret[:_SHORTEST_OPENING], -len(secret))
            if start >= 0 and secret.startswith(text[start:]):
                return text[:start] + REDACTED
        return text

    def message(self, message: str) -> str:
        """Error messages also quote parts of a key, such as its two ends around stars."""
        for secret in self._secrets:
            is_long = secret in self._long_secrets
            message = re.sub(re.escape(secret) if is_long else rf"\b{re.escape(secret)}\b", REDACTED, message)
        return _TOKEN.sub(lambda found: REDACTED if self._is_part_of_key(found[0]) else found[0], message)

    def _is_part_of_key(self, token: str) -> bool:
        if "***" in token:
            return bool(self._secrets)
        starts = range(len(token) - _SHORTEST_SECRET + 1)
        return any(token[at : at + _SHORTEST_SECRET] in secret for secret in self._long_secrets for at in starts)
