"""Classifying what a provider says went wrong, and how long it asks us to wait."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from det_pipeline.providers.reply import Failure, Kind

_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|budget_exceeded|Arrearage"
    r'|FreeTierOnly|"quotaId": "[^"]*PerDay|"quotaValue": "?0"?[,}]|limit: 0\b(?!\.\d)|credit balance is too low'
    r"|reached your specified (workspace )?API usage limits"
)
# DashScope uses OpenAI's code for a spent quota to mean its limit on tokens a minute.
_DASHSCOPE_RATE_LIMIT = re.compile(r"Allocated quota exceeded|aliyun|alibabacloud")
_BLOCKED = re.compile(
    r'"code": "(content_filter|ResponsibleAIPolicyViolation|content_policy_violation|data_?inspection_?failed)"'
    r'|ContentPolicyViolationError|"flagged_input"',
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|invalid_api_key|authentication_error")
_NO_MODEL = re.compile(
    r"model_not_found|DeploymentNotFound|(unknown|invalid|no such|not a valid) model|model not exist"
    r"|model\b[^\"]{0,120}\b(not found|does not exist)",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"context.(length|window|size)|too (long|large)", re.IGNORECASE)
# Statuses for errors that come inside a 200 and give none.
_STATUS_OF_WORD = {"rate_limit": 429, "invalid_request": 400, "invalid_prompt": 400, "permission_error": 403}


def is_blocked_prompt(error: Any) -> bool:
    """Whether a content filter turned the prompt away, which is an outcome and not a fault."""
    return _BLOCKED.search(json.dumps(error)) is not None


def classify(status: int, error: Any, headers: Mapping[str, str], sent: str, provider: str) -> Failure:
    """`error` is the body's `error`, or the whole body where it has none. `sent` is the request."""
    fields = error if isinstance(error, dict) else {}
    spelt = json.dumps(error, ensure_ascii=False)
    message = str(fields.get("message") or (spelt if fields else error or "no message"))
    failure = Failure(Kind.BAD_REQUEST, f"HTTP {status}: {message}", retry_after(headers, spelt))
    if 200 <= status < 300:
        failure.message = f"Error inside an HTTP {status} reply: {message}"
        status = _inner_status(fields)
    is_throttled = status == 429 and (provider == "dashscope" or _DASHSCOPE_RATE_LIMIT.search(spelt))
    if status == 402 or (_SPENT.search(spelt) and not is_throttled):
        failure.kind = Kind.QUOTA
        return failure
    failure.should_retry = {"true": True, "false": False}.get(headers.get("x-should-retry", ""))
    if status < 400:
        failure.kind, failure.message = Kind.REDIRECT, f"HTTP {status}: redirected to {headers.get('location')}"
    elif status == 429:
        failure.kind = Kind.RATE_LIMIT
    elif status == 401 or _BAD_KEY.search(spelt):
        failure.kind = Kind.AUTH
    elif status >= 500 or status in (408, 409):
        failure.kind = Kind.SERVER
    elif status == 403:
        failure.kind = Kind.FORBIDDEN
    elif not _TOO_LONG.search(message) and (name := _rejected_parameter(fields.get("param"), message, sent)):
        failure.kind, failure.parameter = Kind.PARAMETER, name
    elif status in (404, 405) or _NO_MODEL.search(spelt):
        failure.kind = Kind.UNKNOWN_MODEL
    return failure


def _inner_status(fields: dict[str, Any]) -> int:
    code = str(fields.get("code"))
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    words = f"{code} {fields.get('type')}"
    return next((status for word, status in _STATUS_OF_WORD.items() if word in words), 500)


def _rejected_parameter(named: Any, message: str, sent: str) -> str | None:
    """The parameter of the request that an error names first. Parts of one case's input do not count."""
    body = json.loads(sent)
    values = {**body, **body.get("generationConfig", {})}
    inputs = ("model", "messages", "input", "contents", "system", "instructions", "tools", "text", "response_format")
    # Gemini takes topP and complains of top_p.
    names = {name.replace("_", "").lower(): name for name in values if name not in inputs}
    for word in re.findall(r"\w+", f"{named or ''} {message[:2000]}"):
        name = names.get(word.replace("_", "").lower())
        # Words such as "stop" and "provider" also occur in plain sentences.
        if name and (
            name in (named, "temperature") or not name.isalpha() or not name.islower() or _is_quoted(word, message)
        ):
            return name
    return None


def _is_quoted(word: str, message: str) -> bool:
    return re.search(rf"""['"`]{word}['"`]|\b{word}:|: {word}\b""", message) is not None


def retry_after(headers: Mapping[str, str], body: str = "") -> float | None:
    return next((wait for wait in _waits(headers, body) if math.isfinite(wait) and wait >= 0), None)


def _waits(headers: Mapping[str, str], body: str) -> Iterator[float]:
    with suppress(KeyError, ValueError):
        yield float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        yield float(headers["retry-after"])
    with suppress(KeyError, ValueError, OverflowError):
        moment = parsedate_to_datetime(headers["retry-after"])
        yield (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    if hint := re.search(r'"retryDelay": "(\d+(?:\.\d+)?)s"', body):
        yield float(hint[1])
