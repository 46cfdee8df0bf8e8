"""A version that is the user's own Python function."""

from dataclasses import replace

import pytest

from det_pipeline.errors import InputError
from det_pipeline.sampling.request import definition_hash
from det_pipeline.sampling.runs import sample
from det_pipeline.store.folder import Store
from tests.sampling.sampled import calls_of, quick, request_for, sampled


def app(folder, source, cases=1, **version):
    folder.mkdir(exist_ok=True)
    (folder / "my_app.py").write_text(source)
    return replace(request_for(None, cases, provider="python", function="my_app.py:answer", **version), root=folder)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("def answer(prompt): return prompt.upper()", "QUESTION 0"),
        ("async def answer(prompt): return {'asked': prompt}", '{"asked": "Question 0"}'),
    ],
)
def test_plain_and_async_functions(tmp_path, source, output):
    _, (row,) = sampled(tmp_path, app(tmp_path, source))
    assert (row["output"], row["error"]) == (output, None)
    assert row["latency_ms"] > 0


def test_params_and_vars_arrive_as_keywords_and_none_is_dropped(tmp_path):
    cases = [{"id": "c", "prompt": "Hi", "vars": {"name": "Ada"}}]
    source = "def answer(prompt, vars, mood): return f\"{prompt} {vars['name']} {mood}\""

    assert sampled(tmp_path, app(tmp_path, source, cases, params={"mood": 1}))[1][0]["output"] == "Hi Ada 1"
    with pytest.raises(InputError, match="seed"):
        sampled(tmp_path, app(tmp_path, source, cases, params={"mood": 1, "seed": 2}))


def test_a_failure_costs_one_call_and_leaks_no_key(tmp_path, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", "made-up-token-123456")
    source = """
import os, sys, time
def answer(prompt):
    if prompt.endswith("0"): raise RuntimeError(os.environ["APP_TOKEN"])
    if prompt.endswith("1"): sys.exit(1)
    if prompt.endswith("2"): time.sleep(60)
    if prompt.endswith("3"): return None
    if prompt.endswith("4"): next(iter(()))
    return "fine"
"""
    _, rows = sampled(tmp_path, app(tmp_path, source, 6), timeout_s=1)

    rows.sort(key=lambda row: row["case_id"])
    assert [row["error_kind"] for row in rows] == ["exception", "exception", "timeout", "exception", "exception", None]
    assert rows[0]["error"] == "RuntimeError: [redacted]"


def test_a_function_that_is_cancelled_from_within_costs_only_its_own_call(tmp_path):
    source = """
import asyncio
async def answer(prompt):
    if prompt.endswith("0"): raise asyncio.CancelledError
    return "fine"
"""
    _, rows = sampled(tmp_path, app(tmp_path, source, 2), repeats=2, concurrency=1)

    assert sorted((row["case_id"], row["error_kind"]) for row in rows) == [("c0", "exception")] * 2 + [("c1", None)] * 2


def test_what_a_function_prints_goes_to_standard_error(tmp_path, capsys):
    sampled(tmp_path, app(tmp_path, "print('loading')\ndef answer(prompt): return print('called') or 'fine'"))
    assert capsys.readouterr() == ("", "loading\ncalled\n")


def test_two_checkouts_of_one_module_stay_apart(tmp_path):
    requests = []
    for name in ("old", "new"):
        requests.append(app(tmp_path / name, f"from my_words import WORD\ndef answer(prompt): return WORD + '{name}'"))
        (tmp_path / name / "my_words.py").write_text(f"WORD = '{name}'")

    runs = sample(Store(tmp_path), requests, quick())

    assert [calls_of(tmp_path, run)[0]["output"] for run in runs] == ["oldold", "newnew"]
    assert len({definition_hash(request.version, request.root) for request in requests}) == 2
