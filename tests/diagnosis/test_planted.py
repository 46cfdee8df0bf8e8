"""Each cause planted alone in a loopback server, and found through the command line."""

import json
import random

import pytest
import yaml

from det_pipeline.project import Project
from det_pipeline.sampling.runs import sample
from tests.commands import det, write_jsonl, write_project
from tests.fake_provider import FakeProvider, Reply

TEXT = "The parcel left the depot on Monday and arrives on Thursday."


def sample_project(folder, server, cases=6, **version):
    write_project(
        folder,
        [{"id": f"c{number}", "prompt": f"Question {number}"} for number in range(cases)],
        versions={"prod": {"model": "m", "base_url": server.base_url, **version}},
        sampling={"repeats": 10, "concurrency": 6, "interval_s": 0},
    )
    project = Project.load(folder)
    sample(project.store, [project.request("prod")], project.config.sampling)


def diagnosed(folder, *options):
    result = det(folder, "diagnose", "prod", "--format", "json", *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def causes(diagnosis, subject):
    return [finding["cause"] for finding in diagnosis["findings"] if finding["subject"] == subject]


OUTPUT_CAUSES = {
    "first_call": lambda request, side: Reply("cold" if request.repeat == 0 else "warm"),
    "served_model": lambda request, side: Reply(f"from {side}", model=f"m-{side}"),
    "fingerprint": lambda request, side: Reply(f"from {side}", fingerprint=f"fp_{side}"),
    "upstream": lambda request, side: Reply(f"from {side}", extra={"provider": f"host-{side}"}),
    "prompt_cache": lambda request, side: Reply(f"from {side}", cached_tokens=8 * side),
    "cut_off": lambda request, side: Reply(TEXT[: 9 + request.repeat], ending="cut_off") if side else Reply(TEXT),
    "whitespace": lambda request, side: Reply(TEXT.replace(" on", "\n on" if side else " on")),
    "key_order": lambda request, side: Reply('{"a": 1, "b": 2}' if side else '{"b": 2, "a": 1}'),
    "time": lambda request, side: Reply("old" if request.number < 30 else "new"),
    "load": lambda request, side: Reply(f"fork {side}" if request.in_flight > 1 and side else TEXT, delay_s=0.015),
    None: lambda request, side: Reply(f"{TEXT} {side}", fingerprint=f"fp_{request.number % 2}"),
}


@pytest.mark.parametrize("cause", OUTPUT_CAUSES)
def test_names_the_planted_cause_of_varying_outputs_and_no_other(tmp_path, cause):
    chances = {}

    def answer(request):
        return OUTPUT_CAUSES[cause](
            request, chances.setdefault(request.prompt, random.Random(request.prompt)).randrange(2)
        )

    with FakeProvider(answer) as server:
        sample_project(tmp_path, server)
        diagnosis = diagnosed(tmp_path)

    assert causes(diagnosis, "output") == ([cause] if cause else [])
    assert diagnosis["experiment"]["was_run"]
    assert len(server.requests) == 60 + diagnosis["experiment"]["calls"]
    assert all(finding["evidence"] and finding["advice"] for finding in diagnosis["findings"])
    assert ("No cause found" in diagnosis["summary"]) == (cause is None)


LATENCY_CAUSES = {
    "cache": lambda request, slow: Reply(TEXT, delay_s=0.04 + 0.1 * slow, cached_tokens=0 if slow else 8),
    "back_end": lambda request, slow: Reply(TEXT, delay_s=0.04 + 0.1 * slow, fingerprint=f"fp_{slow}"),
    "output_length": lambda request, slow: Reply(TEXT * (1 + 3 * slow), delay_s=0.04 + 0.1 * slow),
    "cold_start": lambda request, slow: Reply(TEXT, delay_s=1 if request.number < 3 else 0.06),
    None: lambda request, slow: Reply(TEXT, delay_s=0.04 + 0.1 * slow),
}


@pytest.mark.parametrize("cause", LATENCY_CAUSES)
def test_names_the_planted_cause_of_latency_peaks(tmp_path, cause):
    chance = random.Random(1)
    with FakeProvider(lambda request: LATENCY_CAUSES[cause](request, chance.randrange(2))) as server:
        sample_project(tmp_path, server)

    assert causes(diagnosed(tmp_path, "--no-experiment"), "latency") == ([cause] if cause else [])


def test_states_the_cost_before_the_experiment_and_can_skip_it(tmp_path):
    with FakeProvider(lambda request: Reply(str(request.number), input_tokens=1000, output_tokens=100)) as server:
        sample_project(tmp_path, server, params={"temperature": 0.7})
        config = yaml.safe_load((tmp_path / "monitor.yaml").read_text())
        # Prices that were added after the run count too.
        config["versions"]["prod"]["prices"] = {"input": 1, "output": 10}
        (tmp_path / "monitor.yaml").write_text(yaml.safe_dump(config))
        assert causes(diagnosed(tmp_path, "--no-experiment"), "output") == ["temperature"]
        assert len(server.requests) == 60
        result = det(tmp_path, "diagnose", "prod")

    assert result.stderr.startswith("Experiment: 100 calls")
    assert "about 0.2000" in result.stderr
    assert "temperature 0.7" in result.stdout


def test_stable_outputs_cost_nothing(tmp_path):
    with FakeProvider() as server:
        sample_project(tmp_path, server)
        diagnosis = diagnosed(tmp_path)

    assert (diagnosis["varying_cases"], len(server.requests)) == (0, 60)


@pytest.mark.parametrize(
    ("fresh_repeats", "exit_code", "said"),
    [(0, 4, "no usable call"), (1, 0, "Only 6 of 60 planned calls are usable. No output was repeated.")],
)
def test_cache_replays_do_not_pass_for_stable_outputs(tmp_path, fresh_repeats, exit_code, said):
    def answer(request):
        return Reply(TEXT, headers={"cf-aig-cache-status": "MISS" if request.repeat < fresh_repeats else "HIT"})

    with FakeProvider(answer) as server:
        sample_project(tmp_path, server)

    result = det(tmp_path, "diagnose", "prod")

    assert result.exit_code == exit_code
    assert said in result.stdout + result.stderr


def test_stored_findings_stand_when_the_server_is_gone_and_stay_text(tmp_path):
    with FakeProvider(lambda request: Reply(str(request.repeat % 2), model=f"\x1b[2J{request.repeat % 2}")) as server:
        sample_project(tmp_path, server)

    result = det(tmp_path, "diagnose", "prod")

    assert "served_model" in result.stdout
    assert "cannot be reached" in result.stdout
    assert "\\x1b[2J" in result.stdout


def test_works_on_imported_calls_with_no_config(tmp_path):
    calls = [
        {"case_id": f"c{case}", "model": "prod", "repeat": repeat, "output": "cold" if repeat == 0 else "warm"}
        for case in range(8)
        for repeat in range(5)
    ]
    write_project(tmp_path)
    det(tmp_path, "import", write_jsonl(tmp_path / "calls.jsonl", calls))

    diagnosis = diagnosed(tmp_path)

    assert causes(diagnosis, "output") == ["first_call"]
    assert not diagnosis["experiment"]["was_run"]


def test_a_version_with_no_run_says_what_to_do(tmp_path):
    write_project(tmp_path, versions={"prod": {"model": "m", "base_url": "http://127.0.0.1:1/v1"}})

    result = det(tmp_path, "diagnose", "prod")

    assert result.exit_code == 2
    assert "det-pipeline run" in result.stderr
