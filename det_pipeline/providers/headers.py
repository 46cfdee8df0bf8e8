"""The reply headers worth keeping, and what they say about caches and back ends."""

from collections.abc import Iterable, Mapping

# A gateway that does not know one of these ignores it.
CACHE_BYPASS = {"x-openrouter-cache": "false", "x-portkey-cache-force-refresh": "true", "cf-aig-skip-cache": "true"}

_REQUEST_IDS = (
    "x-request-id",
    "request-id",
    "apim-request-id",
    "x-amzn-requestid",
    "x-generation-id",
    "x-litellm-call-id",
)
_UPSTREAMS = ("x-litellm-model-id", "x-ms-region")
_CACHE_STATUSES = ("x-openrouter-cache-status", "x-portkey-cache-status", "cf-aig-cache-status", "helicone-cache")
_LITELLM = (
    "cache-key",
    "version",
    "response-duration-ms",
    "overhead-duration-ms",
    "attempted-retries",
    "attempted-fallbacks",
)
_KEPT = frozenset(
    (
        *_REQUEST_IDS,
        *_UPSTREAMS,
        *_CACHE_STATUSES,
        *(f"x-litellm-{name}" for name in _LITELLM),
        *("date", "age", "cf-ray", "server-timing", "retry-after", "retry-after-ms", "x-should-retry"),
        *("openai-processing-ms", "openai-version", "x-ms-served-model"),
    )
)
_KEPT_PREFIXES = ("x-ratelimit-", "anthropic-ratelimit-")


def kept_headers(raw: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    kept = {}
    for raw_name, value in raw:
        name = raw_name.decode("latin-1").lower()
        # LiteLLM forwards its upstream's headers under this prefix.
        own_name = name.removeprefix("llm_provider-")
        if own_name in _KEPT or own_name.startswith(_KEPT_PREFIXES):
            kept[name] = value.decode("latin-1")
    return kept


def _first(headers: Mapping[str, str], names: Iterable[str]) -> str | None:
    return next(filter(None, map(headers.get, names)), None)


def request_id(headers: Mapping[str, str]) -> str | None:
    return _first(headers, _REQUEST_IDS)


def upstream(headers: Mapping[str, str]) -> str | None:
    return _first(headers, _UPSTREAMS)


def cache_signal(headers: Mapping[str, str]) -> str | None:
    """The header by which a gateway admits that it replayed a stored reply."""
    if "x-litellm-cache-key" in headers:
        return "x-litellm-cache-key"
    return next((name for name in _CACHE_STATUSES if "hit" in headers.get(name, "").lower()), None)
