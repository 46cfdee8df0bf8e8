"""Each protocol over real sockets, with the oddities of real servers."""

import gzip
import json

import pytest

from det_pipeline.metrics.replies import group_calls
from tests.fake_provider import FakeProvider, Reply
from tests.fake_provider.wire import event
from tests.sampling.sampled import PROVIDERS, request_for, sampled

ODD_TEXT = " a\u2028b\u2029c\x85d\r\n好😀\x00 data: [DONE]\n\n"
every_protocol = pytest.mark.parametrize("provider", PROVIDERS)
both_modes = pytest.mark.parametrize("stream", [True, False], ids=["stream", "whole"])


def row_for(folder, reply, provider="openai", **sampling):
    with FakeProvider(lambda request: reply) as server:
        (row,) = sampled(folder, request_for(server, provider=provider), max_retries=0, **sampling)[1]
    return row | {"received": server.requests[0].body}


def delta(content=None, finish=None, **top):
    return event({"choices": [{"delta": {"content": content}, "finish_reason": finish}], **top})


@every_protocol
@both_modes
def test_an_ordinary_reply_is_stored_as_received(tmp_path, provider, stream):
    headers = {"x-request-id": "r1", "set-cookie": "a=b", "llm_provider-openai-organization": "acme"}
    reply = Reply(ODD_TEXT, "thinking", model="m-1", cached_tokens=4, chunks=5, headers=headers)

    row = row_for(tmp_path, reply, provider, stream=stream)

    assert (row["output"], row["reasoning"], row["ending"], row["error"]) == (ODD_TEXT, "thinking", "stop", None)
    assert (row["input_tokens"], row["output_tokens"], row["cached_tokens"]) == (10, 5, 4)
    assert (row["served_model"], row["request_id"]) == ("m-1", "r1")
    assert json.loads(row["headers"]).keys() == {"x-request-id", "date"}
    assert json.loads(row["request"]) == row["received"]
    assert (row["ttft_ms"] is not None) == stream


@every_protocol
@both_modes
def test_random_tool_call_ids_are_stored_and_not_compared(tmp_path, provider, stream):
    reply = Reply(None, tool_calls=[("find", {"q": "é"}), ("now", {})])
    with FakeProvider(lambda request: reply) as server:
        _, rows = sampled(tmp_path, request_for(server, provider=provider), repeats=3, stream=stream)

    assert len({row["tool_calls"] for row in rows}) == 3
    assert set(group_calls(rows, {"c0": 3}).cases["c0"].texts) == {'find({"q":"é"})\nnow({})'}
    assert {row["ending"] for row in rows} == {"tool_call"}


@every_protocol
@both_modes
@pytest.mark.parametrize(("ending", "stored"), [("cut_off", "cut_off"), ("refusal", "refusal"), ("novel", "unknown")])
def test_endings(tmp_path, provider, stream, ending, stored):
    row = row_for(tmp_path, Reply("So", ending=ending), provider, stream=stream)
    assert (row["ending"], row["error"]) == (stored, None)


@every_protocol
@both_modes
@pytest.mark.parametrize("fault", ["truncate", "reset_midway", "stall_midway"])
def test_a_reply_that_breaks_off_is_a_failed_attempt(tmp_path, provider, stream, fault):
    timeout_s = 0.1 if fault == "stall_midway" else 30
    row = row_for(tmp_path, Reply("Half", chunks=2, fault=fault), provider, stream=stream, timeout_s=timeout_s)
    assert row["error"] is not None


@every_protocol
@both_modes
@pytest.mark.parametrize("ending", ["cut_off", "novel"])
def test_a_limit_spent_on_reasoning_is_no_answer(tmp_path, provider, stream, ending):
    row = row_for(tmp_path, Reply(None, "hm", ending=ending), provider, stream=stream)
    assert row["error_kind"] == "no_answer"
    assert "max_tokens" in row["error"]


@pytest.mark.parametrize(
    ("provider", "body", "kind"),
    [
        ("openai", {"error": {"code": 502, "message": "upstream died"}}, "server"),
        ("openai", {"error": "plain words"}, "server"),
        ("openai", [delta("Hal"), event({"error": {"code": 429, "message": "slow down"}})], "rate_limit"),
        ("openai", [delta("Hal"), delta(finish="error")], "server"),
        ("openai", [delta("Hal"), event({"object": "error", "code": 500}), delta(finish="stop")], "server"),
        ("openai", [delta("Hal"), b"data: [DONE]\n\n"], "broken_reply"),
        ("openai", [delta("Hal"), b"data: {broken\n\n", delta("f", "stop")], "broken_reply"),
        ("openai", {"choices": []}, "broken_reply"),
        ("openai", b"<html>Welcome to nginx</html>", "broken_reply"),
        ("openai", b"", "broken_reply"),
        ("openai-responses", [event({"type": "error", "code": "server_error", "message": "flat"})], "server"),
        (
            "openai-responses",
            [event({"type": "response.failed", "response": {"status": "failed", "error": {"message": "x"}}})],
            "server",
        ),
        ("anthropic", [event({"type": "error", "error": {"type": "overloaded_error"}}, is_named=True)], "server"),
        ("gemini", [event({"candidates": []}), b'{\n "error": {\n  "code": 503\n }\n}\n'], "server"),
        ("gemini", {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, "generation"),
    ],
)
def test_an_error_inside_a_200_is_an_error(tmp_path, provider, body, kind):
    assert row_for(tmp_path, Reply(body=body), provider)["error_kind"] == kind


WHOLE = json.dumps({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}).encode()


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body=[b": keep-alive\r\n\r\n:\r\n", delta("H").replace(b"\n", b"\r\n"), delta("i", "stop")]),
        Reply(body=[delta("Hi", "stop").replace(b"data: ", b"data:").rstrip()]),
        Reply(body=[delta(None), delta("Hi"), b"event: ping\ndata:\n\n", delta(None, "stop")]),
        Reply(body=[delta("Hi", "stop"), b"data: [DONE]\n\n", b""], fault="stall_midway"),
        Reply(body=[b"\n\n", b"\n", WHOLE]),
        Reply(body=gzip.compress(WHOLE), headers={"content-encoding": "gzip"}),
    ],
    ids=["comments and CRLF", "no space or DONE", "null content", "left open", "blank lines then JSON", "gzip"],
)
def test_odd_but_whole_replies(tmp_path, reply):
    row = row_for(tmp_path, reply)
    assert (row["output"], row["error"], row["input_tokens"]) == ("Hi", None, None)


def test_responses_keeps_commentary_apart_and_survives_an_empty_last_event(tmp_path):
    events = [
        {"type": "response.output_item.added", "item": {"type": "message", "phase": "commentary"}},
        {"type": "response.output_text.delta", "delta": "Let me see."},
        {"type": "response.output_item.added", "item": {"type": "message", "phase": "final_answer"}},
        {"type": "response.output_text.delta", "delta": "Hi"},
        {"type": "response.completed", "response": {"status": "completed", "output": []}},
    ]

    row = row_for(tmp_path, Reply(body=list(map(event, events))), "openai-responses")

    assert (row["output"], row["reasoning"], row["ending"]) == ("Hi", "Let me see.", "stop")


def test_an_event_named_error_fails_the_call_whatever_follows(tmp_path):
    body = [delta("Hi"), b'event: error\ndata: {"detail": "worker lost"}\n\n', delta("", "stop")]

    assert "worker lost" in row_for(tmp_path, Reply(body=body))["error"]


def test_azures_filter_chunks_do_not_blank_the_identity(tmp_path):
    blank = {"id": "", "model": "", "choices": []}
    body = [event(blank), delta("Hi", "stop", id="r", model="dep"), event(blank | {"choices": [{"index": 0}]})]

    row = row_for(tmp_path, Reply(body=body, headers={"x-ms-served-model": "m-2026", "x-ms-region": "Sweden"}), "azure")

    assert (row["response_id"], row["served_model"], row["upstream"]) == ("r", "m-2026", "Sweden")


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", Reply(body={"choices": [{"message": {"content": None, "refusal": "No"}, "finish_reason": "stop"}]})),
        ("azure", Reply(status=400, body={"error": {"code": "content_filter", "message": "filtered"}})),
        ("gemini", Reply(body={"promptFeedback": {"blockReason": "OTHER"}})),
    ],
)
def test_a_providers_refusal_is_a_usable_call(tmp_path, provider, reply):
    row = row_for(tmp_path, reply, provider)
    assert (row["ending"], row["error"]) == ("refusal", None)


def test_first_token_and_first_answer_are_timed_apart(tmp_path):
    pieces = [delta(""), delta("<th"), delta("ink>hm</think>\n"), delta("Hi"), delta(finish="stop")]

    row = row_for(tmp_path, Reply(body=pieces, delay_s=0.8))

    assert (row["output"], row["reasoning"]) == ("Hi", "hm")
    assert 0 < row["ttft_ms"] < row["first_answer_ms"] <= row["latency_ms"]


def test_a_character_split_over_two_events_is_whole_again(tmp_path):
    assert row_for(tmp_path, Reply(body=[delta("\ud83d"), delta("\ude00", "stop")]))["output"] == "😀"


def test_keep_alive_comments_do_not_put_off_the_deadline(tmp_path):
    reply = Reply(body=[b": wait\n\n"] * 300 + [delta("Hi", "stop")], delay_s=6)
    assert row_for(tmp_path, reply, timeout_s=0.2)["error_kind"] == "timeout"


BAD_REPLIES = {
    "lone surrogate": (Reply("a\ud800b", "\udfff", [("\ud800", {"x": "\ud800"})], model="\ud800"), None),
    "broken UTF-8": (Reply(body=WHOLE.replace(b"Hi", b"\xff\xfe")), None),
    "NUL": (Reply("\x00", fingerprint="\x00"), None),
    "deep text": (Reply("[" * 200_000), None),
    "odd counts": (Reply("Hi", input_tokens=10**30, output_tokens=-1, extra={"provider": {"a": 1}}), None),
    "deep body": (Reply(body=b'{"choices":' + b"[" * 200_000 + b"]" * 200_000 + b"}"), "broken_reply"),
    "deep error": (Reply(status=400, body=b'{"error":' + b'{"a":' * 1000 + b"1" + b"}" * 1001), "broken_reply"),
    "wrong types": (Reply(body={"choices": [{"message": {"content": 7}}]}), "broken_reply"),
    "not an object": (Reply(body=b"[1]"), "broken_reply"),
    "bad gzip": (Reply(body=b"plain", headers={"content-encoding": "gzip"}), "connection"),
    "huge": (Reply("x" * 2_000_000), "too_large"),
}


@both_modes
def test_one_bad_reply_costs_that_call_at_most(tmp_path, stream):
    cases = [{"id": name, "prompt": name} for name in (*BAD_REPLIES, "fine")]
    with FakeProvider(lambda request: BAD_REPLIES.get(request.prompt, ["Hi"])[0]) as server:
        run, rows = sampled(tmp_path, request_for(server, cases), stream=stream, max_retries=0, max_reply_mb=1)

    assert run.status == "complete"
    expected = {"fine": None} | {name: kind for name, (_, kind) in BAD_REPLIES.items()}
    assert {row["case_id"]: row["error_kind"] for row in rows} == expected
