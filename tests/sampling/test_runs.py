"""Order, pacing, validity, and which stored run is taken up."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from det_pipeline.config.versions import Version
from det_pipeline.errors import PipelineError
from det_pipeline.sampling.journal import journal_path
from det_pipeline.sampling.ledger import Ledger
from det_pipeline.sampling.order import call_order
from det_pipeline.sampling.request import definition_hash, planned_calls, resumable_run
from det_pipeline.sampling.runs import sample
from det_pipeline.store.folder import Store
from det_pipeline.store.run import today
from tests.fake_provider import FakeProvider, Reply
from tests.sampling.sampled import calls_of, every_call, quick, request_for, sampled, usable


@pytest.fixture
def server():
    with FakeProvider() as server:
        yield server


def stopped_run(folder, request):
    with pytest.raises(PipelineError, match="max_calls"):
        sampled(folder, request, max_calls=3)
    return Store(folder).runs()[-1]


def test_repeats_are_spread_over_the_run_and_runs_are_interleaved():
    plan = {"a": 4, "b": 4, "timed": 40}
    order = list(call_order([plan, plan]))

    pairs = list(zip(order[::2], order[1::2], strict=True))
    assert [(first[0] + second[0], first[1:] == second[1:]) for first, second in pairs] == [(1, True)] * 48
    assert 14 <= sum(first[0] for first, _ in pairs) <= 34
    for quarter in range(4):
        assert Counter(case_id for _, case_id, _ in order[quarter * 24 :][:24]) == {"a": 2, "b": 2, "timed": 20}


def test_the_latency_protocol_and_a_cases_own_repeats():
    cases = [{"id": "1", "prompt": "a"}, {"id": "own", "prompt": "b", "repeats": 3}, {"id": "plain", "prompt": "c"}]
    plan = planned_calls(request_for(None, cases).cases, quick(repeats=5, latency_cases=[1]))
    assert plan == {"1": 100, "own": 3, "plain": 5}


def test_concurrency_is_reached_and_never_passed(tmp_path, server):
    server.answer = lambda request: Reply("ok", delay_s=0.2)
    sampled(tmp_path, request_for(server, 9), concurrency=3)
    assert max(request.in_flight for request in server.requests) == 3


def test_a_lane_pauses_between_calls(tmp_path, server):
    sampled(tmp_path, request_for(server, 3), concurrency=1, interval_s=0.1)
    assert server.requests[2].received_at - server.requests[0].received_at >= 0.19


def test_a_rate_limit_is_shared_by_all_who_sample_one_endpoint(tmp_path, server):
    requests = [request_for(server, 4, name, requests_per_minute=1200) for name in "abc"]
    started = time.monotonic()
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda request: sampled(tmp_path, request), requests))

    assert len(server.requests) == 12
    assert all(request.received_at - started >= 0.05 * request.number for request in server.requests)


@pytest.mark.parametrize(
    ("header", "is_hit"),
    [
        ({"X-OpenRouter-Cache-Status": "HIT"}, True),
        ({"x-litellm-cache-key": "abc"}, True),
        ({"x-portkey-cache-status": "SEMANTIC HIT"}, True),
        ({"cf-aig-cache-status": "HIT"}, True),
        ({"x-portkey-cache-status": "MISS"}, False),
    ],
)
def test_a_gateways_replays_are_left_out(tmp_path, server, header, is_hit):
    server.answer = lambda request: Reply("ok", headers=header)
    _, rows = sampled(tmp_path, request_for(server), repeats=3)

    assert [row["error_kind"] for row in rows] == ["cached" if is_hit else None] * 3
    assert ["cache" in (row["error"] or "") for row in rows] == [is_hit] * 3


@pytest.mark.parametrize(
    ("response_id", "usable_calls"),
    [
        (lambda request: request.prompt, 3),
        (lambda request: "always", 12),
        (lambda request: str(request.number // 5), 12),
    ],
    ids=["a silent cache", "one id for all", "ids from a clock"],
)
def test_repeated_ids_count_only_where_ids_mean_something(tmp_path, server, response_id, usable_calls):
    server.answer = lambda request: Reply("ok", response_id=response_id(request))
    assert len(usable(sampled(tmp_path, request_for(server, 3), repeats=4, concurrency=1)[1])) == usable_calls


def test_ids_that_are_only_the_time_are_no_sign_of_a_cache_in_a_suite_of_one_case(tmp_path, server):
    def answer(request):
        second = 1_800_000_000 + request.number // 3
        return Reply("ok", response_id=f"chatcmpl-{second}", extra={"created": second})

    server.answer = answer
    assert len(usable(sampled(tmp_path, request_for(server), repeats=9, concurrency=1)[1])) == 9


@pytest.mark.parametrize(
    ("latency_ms", "lag_ms", "warning"),
    [(100, 1, None), (100, 30, "too busy"), (5000, 30, None), (2, 0, "too quickly")],
)
def test_timing_is_judged_by_the_clients_lag_against_the_latency(latency_ms, lag_ms, warning):
    ledger = Ledger({"c": 1})
    row = {"case_id": "c", "repeat": 0, "error_kind": None, "cost": None}
    ledger.add(row | {"latency_ms": latency_ms, "client_lag_ms": lag_ms})

    assert warning in ledger.timing_warning() if warning else ledger.timing_warning() is None


def test_only_what_changes_answers_is_part_of_the_definition():
    def hashed(**keys):
        return definition_hash(Version(**{"model": "m", **keys}))

    idle = {"monitor": False, "api_key_env": "K", "requests_per_minute": 5, "prices": {"input": 1, "output": 1}}
    assert hashed(**idle, params={"temperature": 0}) == hashed()
    changes = [{}, {"model": "n"}, {"system": "s"}, {"template": "{{prompt}}!"}, {"params": {"temperature": None}}]
    assert len({hashed(**change) for change in changes}) == len(changes)


def test_a_finished_run_is_handed_back_until_it_is_settled(tmp_path, server):
    store, request = Store(tmp_path), request_for(server, 2)
    (first,) = sample(store, [request], quick())

    assert sample(store, [request], quick()) == [first]
    assert len(server.requests) == 2
    store.settle(first)
    assert resumable_run(store, request, quick()) is None


@pytest.mark.parametrize("change", ["definition", "age"])
def test_a_run_that_cannot_go_on_is_closed_with_its_calls(tmp_path, server, change):
    store, request = Store(tmp_path), request_for(server, 6)
    old = stopped_run(tmp_path, request)
    if change == "age":
        store.save_run(old.model_copy(update={"started_at": old.started_at - timedelta(hours=25)}))
    else:
        request = request_for(server, 6, system="New")

    new, rows = sampled(tmp_path, request)

    closed = store.run("prod", old.run_id)
    assert (closed.status, len(calls_of(tmp_path, closed))) == ("incomplete", 3)
    assert (new.status, len(rows)) == ("complete", 6)


def test_another_kind_or_day_leaves_a_waiting_run_alone(tmp_path, server):
    store, request = Store(tmp_path), request_for(server, 6)
    waiting = stopped_run(tmp_path, request)

    sampled(tmp_path, replace(request, kind="smoke"))
    store.settle(*sample(store, [request], quick(), day=today() + timedelta(days=1)))

    assert resumable_run(store, request, quick()) == waiting


def test_a_journal_torn_at_any_byte_loses_only_the_torn_row(tmp_path, server):
    request = request_for(server, 4)
    for lost_bytes in (1, 2, 40):
        folder = tmp_path / str(lost_bytes)
        journal = journal_path(Store(folder), stopped_run(folder, request))
        journal.write_bytes(journal.read_bytes()[:-lost_bytes])

        _, rows = sampled(folder, request)

        assert usable(rows) == every_call(4, 1)
        assert all(f"Question {row['case_id'][1]}" in row["request"] for row in rows)
        assert not journal.exists()


@pytest.mark.parametrize("cases", [2, 4, 10, 50])
def test_back_ends_that_take_turns_do_not_pass_for_determinism(tmp_path, server, cases):
    server.answer = lambda request: f"back end {request.number % 2}"
    _, rows = sampled(tmp_path, request_for(server, cases), repeats=10, concurrency=1)

    assert len({(row["case_id"], row["output"]) for row in rows}) > 1.9 * cases
