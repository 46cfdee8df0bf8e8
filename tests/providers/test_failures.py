import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from det_pipeline.providers.failures import classify, retry_after

SENT = json.dumps({"model": "m", "messages": [], "temperature": 0, "max_tokens": 9, "stop": ["x"], "stream": True})


@pytest.mark.parametrize(
    ("status", "error", "kind", "is_retried"),
    [
        (429, {"type": "rate_limit_error"}, "rate_limit", True),
        (429, {"type": "insufficient_quota"}, "quota", False),
        (429, {"code": "insufficient_quota", "message": "Allocated quota exceeded"}, "rate_limit", True),
        (429, {"code": "project_spend_limit_exceeded"}, "quota", False),
        (429, {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}, "quota", False),
        (429, {"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}, {"retryDelay": "3s"}]}, "quota", False),
        (429, {"details": [{"violations": [{"quotaId": "PerMinute", "quotaValue": "0"}]}]}, "quota", False),
        (429, {"details": [{"violations": [{"quotaId": "PerMinute", "quotaValue": "10"}]}]}, "rate_limit", True),
        (402, "", "quota", False),
        (400, {"type": "budget_exceeded"}, "quota", False),
        (400, {"code": "Arrearage"}, "quota", False),
        (401, "", "auth", False),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "auth", False),
        (404, {"message": "no"}, "unknown_model", False),
        (400, {"message": "The model `m` does not exist."}, "unknown_model", False),
        (400, {"message": "temperature is deprecated for this model."}, "parameter", False),
        (400, {"message": "Unsupported parameter: 'stop'"}, "parameter", False),
        (400, {"message": "Please stop sending that prompt"}, "bad_request", False),
        (400, {"message": "max_tokens plus the prompt exceed the context length"}, "bad_request", False),
        (408, "", "server", True),
        (502, "<html>Bad gateway</html>", "server", True),
        (529, {"type": "overloaded_error"}, "server", True),
    ],
)
def test_errors_are_classified_by_status_and_body(status, error, kind, is_retried):
    failure = classify(status, error, {}, SENT, "openai")
    assert (failure.kind, failure.is_transient) == (kind, is_retried)


def test_the_servers_own_word_on_retrying_wins():
    assert not classify(500, "", {"x-should-retry": "false"}, SENT, "openai").is_transient
    assert classify(400, "", {"x-should-retry": "true"}, SENT, "openai").is_transient


@pytest.mark.parametrize(
    ("headers", "body", "wait"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, "", 0.25),
        ({"retry-after-ms": "nan", "retry-after": "1.5"}, "", 1.5),
        ({}, '{"retryDelay": "34s"}', 34),
        *(({"retry-after": bad}, "", None) for bad in ("-1", "inf", "soon", "", "Sun, 06 Nov 1994 08:49:37 GMT")),
    ],
)
def test_every_form_of_retry_after(headers, body, wait):
    assert retry_after(headers, body) == wait


def test_retry_after_as_a_date():
    moment = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert retry_after({"retry-after": moment}) == pytest.approx(3600, abs=60)
