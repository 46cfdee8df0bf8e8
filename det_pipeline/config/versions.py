"""What is sampled, and how."""

import json
import re
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from det_pipeline.config.strict import Strict
from det_pipeline.errors import suggestion
from det_pipeline.providers.vendors import VENDORS
from det_pipeline.suite.rules import as_text

# Names of headers, query parameters and environment variables that hold a secret.
SECRET_NAME = re.compile(r"auth|key|token|secret|password|cookie|^sig$", re.IGNORECASE)


def _known_provider(name: str) -> str:
    if name not in VENDORS:
        raise ValueError(f"unknown provider '{name}'. {suggestion(name, VENDORS)}")
    return name


def _checked_url(url: str) -> str:
    # These messages never repeat the value, which may hold a key.
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"\s", url):
        raise ValueError("expected an address such as http://127.0.0.1:8000/v1.")
    if "@" in parts.netloc or any(SECRET_NAME.search(name) for name, _ in parse_qsl(parts.query)):
        raise ValueError("this address holds a key. Put the key in the environment and name it in `api_key_env`.")
    return url.rstrip("/")


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or (
        len(name) > 30 and name not in (name.upper(), name.lower())
    ):
        raise ValueError("expected the name of an environment variable, such as MY_API_KEY, and not the key itself.")
    return name


def _public_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if SECRET_NAME.search(name):
            raise ValueError(f"'{name}' holds a key. Put it in the environment and name the variable in `headers_env`.")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the value of '{name}' must be one line of ASCII.")
    return headers


def _json_params(params: dict[str, Any]) -> dict[str, Any]:
    try:
        return json.loads(json.dumps(params, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise ValueError(f"these cannot be sent as JSON: {error}. Put the value in quotes.") from None


Text = Annotated[str, BeforeValidator(as_text)]
Variable = Annotated[str, AfterValidator(_variable_name)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]


class Prices(Strict):
    """Per million tokens, in any one currency."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(None, ge=0)


class Version(Strict):
    """Anything deployable under one name."""

    provider: Annotated[str, AfterValidator(_known_provider)] = "openai"
    model: str | None = None
    function: str | None = None
    base_url: Annotated[str, AfterValidator(_checked_url)] | None = None
    api_version: str | None = None
    api_key_env: Variable | None = None
    headers: Annotated[dict[HeaderName, Text], AfterValidator(_public_headers)] = Field(default_factory=dict)
    headers_env: dict[HeaderName, Variable] = Field(default_factory=dict)
    system: str | None = None
    template: str | None = None
    params: Annotated[dict[str, Any], AfterValidator(_json_params)] = Field(default_factory=dict)
    send_schema: bool = False
    prices: Prices | None = None
    requests_per_minute: float | None = Field(None, gt=0)
    monitor: bool = True


class Sampling(Strict):
    repeats: int = Field(10, ge=1, le=100_000)
    concurrency: int = Field(4, ge=1, le=1024)
    interval_s: float = Field(1.0, ge=0)
    stream: bool = True
    timeout_s: float = Field(300, gt=0)
    max_retries: int = Field(9, ge=0, le=100)
    max_reply_mb: float = Field(32, gt=0)
    requests_per_minute: float | None = Field(None, gt=0)
    max_calls: int | None = Field(None, ge=1)
    max_cost: float | None = Field(None, gt=0)
    latency_cases: list[Text] = Field(default_factory=list)
    latency_repeats: int = Field(100, ge=100, le=100_000)
