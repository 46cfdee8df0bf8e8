"""The gate, approve and backfill commands, against a loopback provider and on imported calls."""

import json
import os
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from xml.etree import ElementTree

import dagster as dg
import pytest
import yaml
from markdown_it import MarkdownIt

from det_pipeline.cli.bridge import open_instance
from det_pipeline.importing.import_file import import_file
from det_pipeline.importing.read import ReadOptions
from det_pipeline.project import Project
from det_pipeline.store.run import today
from tests.commands import det, query, write_jsonl, write_project
from tests.fake_provider import FakeProvider, Reply

CASES = [{"id": f"c{number}", "prompt": f"Question {number}", "smoke": number < 3} for number in range(6)]
WORKFLOW = Path(__file__).parents[2] / "examples" / "github-actions" / "model-gate.yml"
STYLES = {"plain": "{}", "reworded": "So: {}", "fenced": "```\n{}\n```"}


@pytest.fixture
def server():
    with FakeProvider(answer=lambda request: STYLES[request.model].format(request.prompt)) as provider:
        yield provider


@pytest.fixture
def configure(tmp_path, server):
    def write(folder=tmp_path, cases=CASES, baseline="prod", **models):
        folder.mkdir(exist_ok=True)
        versions = {name: {"model": model, "base_url": server.base_url} for name, model in models.items()}
        sampling, limits = {"repeats": 4, "interval_s": 0}, {"latency_ratio": None, "latency_cv_ratio": None}
        return write_project(folder, cases, baseline=baseline, versions=versions, sampling=sampling, gate=limits)

    return write


def gate(folder, *arguments):
    result = det(folder, "gate", *arguments, "--format", "json")
    assert result.stdout, result.stderr
    verdict = json.loads(result.stdout)
    assert result.exit_code == {"pass": 0, "block": 1, "review": 3, "invalid": 4}[verdict["verdict"]]
    return verdict


def dagster_check(folder):
    with open_instance(Project.load(folder)) as instance:
        key = dg.AssetCheckKey(dg.AssetKey("version_diff"), "gate")
        evaluation = instance.get_latest_asset_check_evaluation_record(key).evaluation
    return evaluation.passed, evaluation.metadata["verdict"].value


def recorded(folder, model, output, days_ago=0, cases=CASES):
    """Stores a run of four repeats and leaves it unscored, which is quicker than the `import` command."""
    rows = [
        {"case_id": case["id"], "prompt": case["prompt"], "model": model, "output": output.format(case["prompt"])}
        for case in cases
    ]
    path, day = write_jsonl(folder / "calls.jsonl", rows * 4), today() - timedelta(days_ago)
    import_file(Project.load(folder), path, ReadOptions(), None, day, False)


def test_a_block_is_stored_shown_in_dagster_and_never_approved(configure, server):
    folder = configure(prod="plain", next="fenced")
    assert gate(folder, "next")["verdict"] == "invalid"
    assert det(folder, "gate", "next", "--run-candidate").exit_code == 4
    assert not server.requests

    assert gate(folder, "next", "--run")["verdict"] == "block"
    assert {request.model for request in server.requests[:12]} == {"plain", "fenced"}
    assert dagster_check(folder) == (False, "block")
    assert query(folder, "select model_version, baseline_version, verdict from version_diffs") == [
        {"model_version": "next", "baseline_version": "prod", "verdict": "block"}
    ]
    assert query(folder, "select count(*) as n from case_diffs where has_new_code_fence") == [{"n": 6}]

    refused = det(folder, "approve", "next", "--reason", "fine")
    assert (refused.exit_code, "never clears a block" in refused.stderr) == (2, True)
    assert det(folder, "approve", "next", "--reason", "fine", "--from-ci").exit_code == 0
    assert gate(folder, "next")["verdict"] == "block"
    assert len(server.requests) == 48

    configure(prod="plain", next="plain")
    assert "edited after its last run" in gate(folder, "next")["reasons"][0]
    assert gate(folder, "next", "--run-candidate")["verdict"] == "pass"
    assert len(server.requests) == 72


def test_an_approval_holds_for_one_definition_and_suite(configure, server):
    folder = configure(prod="plain", next="reworded")
    assert gate(folder, "next", "--run")["verdict"] == "review"
    assert det(folder, "approve", "next", "--by", "007", "--reason", "no").exit_code == 0
    (entry,) = yaml.safe_load((folder / "approvals.yaml").read_text())
    assert (entry["by"], entry["reason"]) == ("007", "no")
    assert query(folder, "select passed from check_results where kind = 'gate'") == [{"passed": True}]
    approved = gate(folder, "next")
    assert (approved["verdict"], approved["measured_verdict"]) == ("pass", "review")
    assert dagster_check(folder) == (True, "review")
    assert gate(folder, "next", "--strict")["verdict"] == "block"

    configure(cases=CASES[1:], prod="plain", next="reworded")
    assert gate(folder, "next", "--run")["verdict"] == "review"
    server.answer = lambda request: f"{request.model}: {request.prompt}"
    configure(prod="plain", next="newer")
    assert gate(folder, "next", "--run-candidate")["verdict"] == "review"


def test_the_workflow_gates_a_version_edited_in_place_on_a_runner_with_no_data(configure, server, tmp_path):
    head, base, summary = tmp_path / "head", tmp_path / "base", tmp_path / "summary.md"
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "CANDIDATE": "prod",
        "BASE_SHA": "HEAD^",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(summary),
    }

    def shell(script):
        return subprocess.run(["bash", "-ec", script], cwd=head, env=environment, capture_output=True).returncode

    for model in ("plain", "reworded"):
        configure(head, prod=model)
        assert shell("git init && git add . && git -c user.name=t -c user.email=t@example.com commit -m edit") == 0
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["gate"]["steps"]
    assert [shell(step["run"]) for step in steps if "shell" in step] == [0, 3]
    assert summary.read_text().startswith("## Gate: review")
    assert len(server.requests) == 2 * 3 * 4

    arguments = ("prod", "--baseline-config", base / "monitor.yaml")
    assert det(head, "gate", "prod").exit_code == 2
    assert query(head, "select model_version from version_diffs") == [{"model_version": "prod"}]
    assert "smoke runs only" in gate(head, *arguments)["reasons"][0]
    assert not (base / "data").exists()

    assert det(head, "approve", "prod", "--reason", "Seen in CI.", "--from-ci").exit_code == 0
    assert gate(head, *arguments, "--smoke")["verdict"] == "pass"


def test_a_diff_is_made_whichever_run_ends_last_and_outlives_a_promotion(configure):
    folder = configure(prod="plain", next="fenced")
    diffs = "select * from version_diffs order by run_id"
    det(folder, "run", "next")
    assert query(folder, diffs) == []
    det(folder, "run", "prod")
    det(folder, "run", "next", "--smoke")
    before, cases = query(folder, diffs), query(folder, "select * from case_diffs order by all")
    assert sorted((row["verdict"], row["paired_cases"]) for row in before) == [("block", 3), ("block", 6)]

    configure(baseline="next", prod="plain", next="fenced")
    shutil.rmtree(folder / "data" / "derived")
    (folder / "data" / "warehouse.duckdb").unlink()
    assert det(folder, "rescore").exit_code == 0
    assert (query(folder, diffs), query(folder, "select * from case_diffs order by all")) == (before, cases)


def test_backfill_samples_old_cases_once_and_diffs_each_night(configure, server):
    folder = configure(prod="plain", next="plain")
    older = [*CASES[:3], {"id": "c3", "prompt": "As it was worded"}, {"id": "dropped", "prompt": "No longer asked"}]
    recorded(folder, "prod", "Long ago: {}", days_ago=30)
    recorded(folder, "prod", "{}", days_ago=3, cases=older)
    recorded(folder, "prod", "An odd night: {}", days_ago=2, cases=older)
    recorded(folder, "prod", "{}", days_ago=1)
    result = det(folder, "backfill", "next")
    assert result.exit_code == 0, result.stderr
    assert "2 pass, 1 review" in result.stdout
    assert len(server.requests) == 4 * (6 + 2)
    assert query(folder, "select verdict, paired_cases from version_diffs order by baseline_day") == [
        {"verdict": "pass", "paired_cases": 5},
        {"verdict": "review", "paired_cases": 5},
        {"verdict": "pass", "paired_cases": 6},
    ]


HOSTILE = [
    "<script>alert(1)</script>]]>",
    "[a](http://127.0.0.1/) ![b](c) | `x` \\| **y** @team",
    "\x1b[31mred\x07 [bold]rich[/bold] [/nothing]",
    "::error::one\n# two",
]


def test_hostile_text_stays_text_in_every_format(tmp_path):
    write_project(tmp_path)
    cases = [{"id": text, "prompt": text} for text in HOSTILE]
    recorded(tmp_path, "<i>old</i>", "{}", cases=cases)
    recorded(tmp_path, "*new*", "```\n{}\n```", cases=cases)
    table, markdown, junit = (
        det(tmp_path, "gate", "*new*", "--baseline", "<i>old</i>", "--format", name).stdout
        for name in ("table", "markdown", "junit")
    )
    assert not {"\x1b", "\x07"} & set(table + markdown + junit)
    assert "[bold]rich[/bold] [/nothing]" in table
    assert not any(line.lstrip().startswith("::") for line in table.splitlines())

    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert {*HOSTILE[:2], "*new*"} <= {child.content for child in inline if child.type == "code_inline"}
    assert sum(token.type == "heading_open" for token in tokens) == 1

    suite = ElementTree.fromstring(junit).find("testsuite")
    failures = suite.findall("testcase/failure")
    assert len(failures) == int(suite.get("failures")) > 0
    assert HOSTILE[0] in failures[0].text


@pytest.mark.parametrize(
    ("arguments", "refused"),
    [(["gate", "next", "--run"], "prod"), (["gate", "next", "--run"], "next"), (["backfill", "next"], "next")],
)
def test_a_run_that_stops_is_an_incident_of_the_version_that_stopped_it(configure, server, arguments, refused):
    folder = configure(prod="prod", next="next")
    server.answer = lambda request: Reply(status=401) if request.model == refused else "Yes"
    assert det(folder, *arguments).exit_code == 2
    assert query(folder, "select model_version, kind from alerts") == [{"model_version": refused, "kind": "failed_run"}]


def test_a_review_of_the_smoke_subset_of_a_full_run_can_be_approved(configure, server):
    cases = [{"id": f"c{number}", "prompt": f"Question {number}", "smoke": number < 3} for number in range(12)]
    folder = configure(cases=cases, prod="prod", next="next")
    server.answer = lambda request: request.model if request.prompt == "Question 0" else "Yes"
    assert gate(folder, "next", "--run")["verdict"] == "pass"
    assert gate(folder, "next", "--smoke")["verdict"] == "review"
    assert det(folder, "approve", "next", "--reason", "intended").exit_code == 0
    assert gate(folder, "next", "--smoke")["verdict"] == "pass"
    assert query(folder, "select paired_cases from version_diffs") == [{"paired_cases": 12}]
