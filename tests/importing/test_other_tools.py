"""Importing logs that promptfoo and Inspect really wrote; fixtures/README.md says how."""

import gzip
import json
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from det_pipeline.errors import InputError
from det_pipeline.importing.inspect_log import inspect_calls, is_inspect_log, read_eval_archive
from det_pipeline.importing.promptfoo import is_promptfoo, promptfoo_calls
from det_pipeline.importing.read import ReadOptions, read_recorded_file
from det_pipeline.importing.runs import recorded_runs

FIXTURES = Path(__file__).parent / "fixtures"
LOGS = sorted(path.name for path in FIXTURES.glob("*_*.*"))
BOTH_KINDS = pytest.mark.parametrize("name", ["promptfoo_kinds.json.gz", "inspect_kinds.eval"])


def document(name):
    if name.endswith(".eval"):
        return read_eval_archive(FIXTURES / name)
    content = (FIXTURES / name).read_bytes()
    return json.loads(gzip.decompress(content) if name.endswith(".gz") else content)


def calls(name):
    return read_recorded_file(FIXTURES / name, ReadOptions())


def by_case(name):
    return {call["case_id"]: call for call in calls(name)}


@pytest.mark.parametrize("name", LOGS)
def test_each_log_is_recognised_and_has_two_repeats_of_every_case(name):
    log = document(name)
    assert (is_promptfoo(log), is_inspect_log(log)) == (name.startswith("promptfoo"), name.startswith("inspect"))
    assert {repeats for run in recorded_runs(calls(name), {}) for repeats in run.plan.values()} == {2}


@pytest.mark.parametrize("other", [None, [], {"results": [{"case_id": "a"}]}, {"eval": "a", "calls": []}])
def test_other_json_is_left_alone(other):
    assert not is_promptfoo(other)
    assert not is_inspect_log(other)


@BOTH_KINDS
def test_reasoning_is_kept_out_of_the_output(name):
    call = by_case(name)["reasoning"]
    assert (call["output"], call["reasoning"]) == ("是的", "No divisor up to 4.")


@BOTH_KINDS
def test_usage_counts_cached_and_reasoning_tokens_in_the_totals(name):
    call = by_case(name)["reasoning"]
    assert [call[f"{kind}_tokens"] for kind in ("input", "cached", "output", "reasoning")] == [20, 8, 7, 3]
    assert 1 < call["latency_ms"] < 5000
    assert "cost" not in call


@BOTH_KINDS
def test_tool_calls_and_endings(name):
    found = by_case(name)
    [tool_call] = json.loads(found["tool"]["tool_calls"])
    assert (tool_call["name"], json.loads(tool_call["arguments"])) == ("weather", {"city": "Oslo"})
    assert [found[case]["ending"] for case in ("tool", "cut-off", "refusal")] == ["tool_call", "cut_off", "refusal"]


@BOTH_KINDS
def test_failed_calls_are_unusable(name):
    found = by_case(name)
    assert "The model is broken." in found["failure"]["error"]
    assert found["no-answer"]["error_kind"] == "no_answer"


@pytest.mark.parametrize("name", ["promptfoo_cached.json", "inspect_cached.json"])
def test_cached_replies_are_unusable(name):
    assert [(call["error_kind"], call.get("latency_ms")) for call in calls(name)] == [("cached", None)] * 2


@pytest.mark.parametrize(
    ("name", "expected", "output"),
    [
        ("promptfoo_grid.json.gz", "Madrid", "Lisbon"),
        ("promptfoo_kinds.json.gz", None, "Lisbon"),
        ("inspect_kinds.eval", "Madrid", "Lisbon"),
        ("inspect_agent.eval", "Paris", "Paris"),
    ],
)
def test_a_failed_or_broken_assertion_is_not_a_failed_call(name, expected, output):
    assert {(c.get("expected"), c.get("error")) for c in calls(name) if c.get("output") == output} == {(expected, None)}


def test_each_provider_and_template_is_a_version_and_their_cases_pair():
    runs = recorded_runs(calls("promptfoo_grid.json.gz"), {})
    names = ["candidate@brief", "candidate@plain", "openai:small@brief", "openai:small@plain"]
    assert [run.version for run in runs] == names
    assert len({run.snapshot.id for run in runs}) == 1
    assert by_case("promptfoo_grid.json.gz")["france"]["category"] == "geography"


def test_one_provider_with_two_configs_is_two_versions_and_each_set_of_variables_a_case():
    found = Counter((call["model"], call["prompt"]) for call in calls("promptfoo_twins.json.gz"))
    versions, countries = ("openai:chat:small-1", "openai:chat:small-2"), ("France", "Spain")
    assert found == {(version, f"country: {country}\nverb: Name"): 2 for version in versions for country in countries}


def test_a_case_keeps_its_id_when_another_test_is_removed():
    log = document("promptfoo_grid.json.gz")
    before = {call["prompt"]: call["case_id"] for call in promptfoo_calls(log)}
    log["results"]["results"] = [r | {"testIdx": 0} for r in log["results"]["results"] if r["testIdx"] > 1]
    assert {call["case_id"] for call in promptfoo_calls(log)} == {before["Capital of Spain?"]}


def test_call_ids_and_signatures_in_the_text_do_not_count_as_variation():
    found = {(call["model"], call["output"], call["tool_calls"]) for call in calls("promptfoo_protocols.json.gz")}
    tool_calls = json.dumps([{"name": "weather", "arguments": '{"city": "Oslo"}'}])
    assert found == {("anthropic:small", "One moment.\n\nChecking.", tool_calls), ("openai:small", "", tool_calls)}


def test_reasoning_that_cannot_be_told_from_the_answer_is_not_compared():
    assert "showThinking: false" in by_case("promptfoo_kinds.json.gz")["paragraphs"]["error"]


def test_output_that_promptfoo_parsed_is_json_again():
    assert json.loads(by_case("promptfoo_kinds.json.gz")["json"]["output"]) == {"total": 1200.5}


def test_an_agent_gives_its_last_output_and_the_usage_of_its_calls_without_the_graders():
    found = by_case("inspect_agent.eval")
    assert (found["tool"]["output"], found["tool"]["output_tokens"]) == ("It is sunny.", 14)
    assert (found["france"]["output_tokens"], found["france"]["served_model"]) == (7, "small-0125")


def test_what_a_stopped_run_never_did_counts_against_it():
    assert Counter("error" in call for call in calls("inspect_stopped.eval")) == {False: 1, True: 5}


def test_messages_and_images_are_the_input_of_a_sample():
    log = document("inspect_kinds.eval")
    prompts = []
    for image in ("attachment://one", "attachment://two"):
        parts = [{"type": "text", "text": "What is this?"}, {"type": "image", "image": image}]
        log["samples"][0]["input"] = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": parts}]
        prompts.append(next(inspect_calls(log))["prompt"])
    assert prompts[0][0] == prompts[1][0] == {"role": "system", "content": "Be brief."}
    assert prompts[0][1] != prompts[1][1]


def test_a_deflated_archive_of_an_unfinished_run_is_read(tmp_path):
    log = document("inspect_kinds.eval")
    with zipfile.ZipFile(tmp_path / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": log["eval"]}))
        archive.writestr("samples/cut-off_epoch_1.json", json.dumps(log["samples"][0]))
    found = read_recorded_file(tmp_path / "log.eval", ReadOptions())
    assert Counter(call.get("error_kind") for call in found) == {None: 1, "not_run": 15}


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda whole: whole[:5000], lambda whole: whole[:2000] + bytes(3000) + whole[5000:]],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_archive_is_bad_input(tmp_path, damage):
    (tmp_path / "log.eval").write_bytes(damage((FIXTURES / "inspect_kinds.eval").read_bytes()))
    with pytest.raises(InputError, match="not a whole Inspect log"):
        read_eval_archive(tmp_path / "log.eval")


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"evalId": "a", "results": {"results": 3}}, "`results.results`"),
        ({"evalId": "a", "results": {"results": [{"provider": None}]}}, "`results.results.0.provider.id`"),
        ({"eval": {"task": "a", "model": "b"}, "samples": [{"id": 1}]}, "`samples.0.input`"),
        ({"eval": {"task": "a", "model": "b"}}, "holds no samples"),
    ],
)
def test_a_malformed_log_is_bad_input_that_says_where(tmp_path, log, message):
    (tmp_path / "log.json").write_text(json.dumps(log))
    with pytest.raises(InputError, match=message):
        read_recorded_file(tmp_path / "log.json", ReadOptions())
