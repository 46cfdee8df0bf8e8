import random
from collections import Counter

import pytest
import yaml

from det_pipeline.errors import PipelineError
from det_pipeline.store.folder import Store
from tests.fake_provider import FakeProvider, Reply
from tests.fake_provider.wire import event
from tests.sampling.sampled import PROVIDERS, every_call, request_for, sampled, usable


def test_a_run_with_30_percent_failures_ends_like_a_clean_one(tmp_path):
    chance = random.Random(0)
    failures = [Reply(status=429), Reply(status=500), Reply(fault="reset"), Reply(fault="stall")]
    failures.append(Reply("Half an", chunks=3, fault="reset_midway"))

    def answer(request):
        return chance.choice(failures) if chance.random() < 0.3 else f"About {request.prompt}"

    with FakeProvider(answer) as server:
        _, rows = sampled(tmp_path, request_for(server, 20), repeats=5, concurrency=16, timeout_s=0.5)

    assert usable(rows) == every_call(20, 5)
    assert len({row["output"] for row in rows if row["error"] is None}) == 20
    assert {row["error_kind"] for row in rows} >= {"rate_limit", "server", "connection", "timeout"}
    assert max(Counter((row["case_id"], row["repeat"], row["attempt"]) for row in rows).values()) == 1


def test_the_wait_that_a_server_asks_for_is_kept_and_is_not_latency(tmp_path):
    replies = [Reply(status=429, headers={"retry-after": "0.5"}), Reply("Hi")]
    with FakeProvider(lambda request: replies[request.number]) as server:
        _, (refused, answered) = sampled(tmp_path, request_for(server))

    assert server.requests[1].received_at - server.requests[0].received_at >= 0.5
    # The clock of the second attempt started only after the wait.
    assert (answered["started_at"] - refused["started_at"]).total_seconds() >= 0.5


def test_retries_are_bounded_and_a_hopeless_case_does_not_stop_the_run(tmp_path):
    replies = {"Question 0": Reply(status=500), "Question 1": Reply(status=400), "Question 2": Reply(status=403)}
    with FakeProvider(lambda request: replies.get(request.prompt, "ok")) as server:
        run, rows = sampled(tmp_path, request_for(server, 5), repeats=2, concurrency=1, max_retries=4)

    assert run.status == "complete"
    assert Counter(row["case_id"] for row in rows) == {"c0": 5 + 3, "c1": 2, "c2": 2, "c3": 2, "c4": 2}


@pytest.mark.parametrize(
    ("reply", "exit_code", "advice", "most_requests"),
    [
        (Reply(status=401), 2, "api_key_env", 4),
        (Reply(status=403), 2, "api_key_env", 6),
        (Reply(status=404), 2, "`model: m`", 6),
        (Reply(status=429, body={"error": {"type": "insufficient_quota"}}), 4, "quota", 4),
        (Reply(status=429, headers={"retry-after": "3600"}), 4, "3,600 s", 4),
        (Reply(status=400), 4, "20 calls in a row", 24),
    ],
)
def test_a_fatal_error_stops_within_a_few_calls_and_the_run_resumes(tmp_path, reply, exit_code, advice, most_requests):
    with FakeProvider(lambda request: reply) as server:
        request = request_for(server, 10)
        with pytest.raises(PipelineError, match=advice) as stop:
            sampled(tmp_path, request, repeats=5)
        assert stop.value.exit_code == exit_code
        assert len(server.requests) <= most_requests

        server.answer = lambda request: "ok"
        run, rows = sampled(tmp_path, request, repeats=5)

    assert Store(tmp_path).runs() == [run]
    assert usable(rows) == every_call(10, 5)


def test_cases_that_a_firewall_turns_away_do_not_keep_a_resumed_run_from_ending(tmp_path):
    blocked = {"Question 1", "Question 2", "Question 3"}
    with FakeProvider(lambda request: Reply(status=403) if request.prompt in blocked else "ok") as server:
        request = request_for(server, 30)
        with pytest.raises(PipelineError, match="max_calls"):
            sampled(tmp_path, request, repeats=2, concurrency=1, max_calls=40)
        run, rows = sampled(tmp_path, request, repeats=2, concurrency=1)

    assert (run.status, len(usable(rows))) == ("complete", 54)


def test_a_server_whose_replies_are_never_whole_stops_the_run_after_three_cases(tmp_path):
    reply = Reply(body=[event({"choices": [{"delta": {"content": "Hi"}}]}), b"data: [DONE]\n\n"])
    with (
        FakeProvider(lambda request: reply) as server,
        pytest.raises(PipelineError, match=r"(?s)no finish reason.*stream: false"),
    ):
        sampled(tmp_path, request_for(server, 30), concurrency=1, max_retries=1)

    assert len(server.requests) == 6


def test_an_unreachable_server_stops_the_run(tmp_path):
    with FakeProvider() as server:
        request = request_for(server, 10)
    with pytest.raises(PipelineError, match="cannot be reached"):
        sampled(tmp_path, request)


@pytest.mark.parametrize(
    ("provider", "rejected"),
    [*((provider, "temperature") for provider in PROVIDERS), ("openai", "max_tokens"), ("openai", "stream_options")],
)
def test_the_config_line_in_the_message_mends_a_rejected_parameter(tmp_path, provider, rejected):
    def answer(request):
        is_sent = rejected in request.body.get("generationConfig", request.body)
        return Reply(f"Unsupported parameter: '{rejected}'", status=400) if is_sent else "ok"

    with FakeProvider(answer) as server:
        with pytest.raises(PipelineError, match=r"versions\.prod") as stop:
            sampled(tmp_path, request_for(server, 10, provider=provider), concurrency=1)
        assert (stop.value.exit_code, len(server.requests)) == (2, 1)

        (line,) = (line for line in str(stop.value).splitlines() if line.startswith("  params:"))
        _, rows = sampled(tmp_path, request_for(server, 10, provider=provider, **yaml.safe_load(line)))

    assert usable(rows) == every_call(10, 1)


@pytest.mark.parametrize("budget", [{"max_calls": 7}, {"max_cost": 0.1}])
def test_a_budget_stops_the_run_until_it_is_raised(tmp_path, budget):
    reply = Reply("ok", input_tokens=10_000, cached_tokens=5_000, output_tokens=1_000)
    with FakeProvider(lambda request: reply) as server:
        request = request_for(server, 10, prices={"input": 1, "cached_input": 0.2, "output": 10})
        for _ in range(2):
            with pytest.raises(PipelineError, match=next(iter(budget))):
                sampled(tmp_path, request, concurrency=4 if "max_calls" in budget else 1, **budget)
            assert len(server.requests) == 7
        _, rows = sampled(tmp_path, request, max_calls=10)

    assert usable(rows) == every_call(10, 1)
    assert [row["cost"] for row in rows] == pytest.approx([0.016] * 10)


def test_max_cost_is_not_ignored_when_no_tokens_are_reported(tmp_path):
    reply = Reply(body={"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]})
    with FakeProvider(lambda request: reply) as server, pytest.raises(PipelineError, match="no token counts"):
        sampled(tmp_path, request_for(server, 10, prices={"input": 1, "output": 1}), max_cost=5, concurrency=1)
