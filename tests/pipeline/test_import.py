import json

import pytest

from tests.commands import det, query, write_jsonl, write_project
from tests.recorded import FOLDER, needs_recorded_data, recorded_path

CALLS = [
    {"case_id": "a", "model": "m", "output": output, "timestamp": f"2024-05-0{day}T12:00:00Z"}
    for day in (1, 2)
    for output in ('{"n": 1}', "{}")
]


@pytest.fixture
def folder(tmp_path):
    write_jsonl(tmp_path / "calls.jsonl", CALLS)
    return write_project(tmp_path)


def test_the_same_calls_add_nothing_but_can_get_new_expectations(folder):
    write_jsonl(folder / "suite.jsonl", [{"id": "a", "schema": {"required": ["n"]}}])
    for options in ([], [], ["--suite", "suite.jsonl"], []):
        assert det(folder, "import", "calls.jsonl", *options).exit_code == 0

    assert query(folder, "select day, format_pass_rate from run_metrics") == [
        {"day": "2024-05-01", "format_pass_rate": 0.5}
    ]


def test_case_defaults_judge_imported_calls_as_a_suite_would(tmp_path):
    tools = [{"name": "f", "parameters": {"required": ["n"]}}]
    write_project(tmp_path, case_defaults={"tools": tools, "answer_pattern": "Answer: (.)\n"})
    calls = [{"case_id": "a", "output": "Answer: B", "expected": "B"}]
    calls += [{"case_id": "b", "tool_calls": [{"name": "f", "arguments": given}]} for given in ({"n": 1}, {})]
    det(tmp_path, "import", write_jsonl(tmp_path / "calls.jsonl", calls), "--version", "m")

    assert query(tmp_path, "select accuracy, format_pass_rate from run_metrics") == [
        {"accuracy": 1, "format_pass_rate": 0.5}
    ]


def test_a_run_just_under_the_usable_share_is_not_said_to_reach_it(folder):
    calls = [{"case_id": "a", "model": "m", "output": "x" if repeat < 199 else None} for repeat in range(250)]
    result = det(folder, "import", write_jsonl(folder / "calls.jsonl", calls))

    assert (result.exit_code, "79% of planned calls" in result.stdout) == (4, True)


def test_a_log_is_split_by_day(folder):
    det(folder, "import", "calls.jsonl", "--split-days", "--version", "prod")

    assert query(folder, "select model_version, day, usable_calls from run_metrics order by day") == [
        {"model_version": "prod", "day": f"2024-05-0{day}", "usable_calls": 2} for day in (1, 2)
    ]


def test_empty_outputs_are_pointed_out(folder):
    write_jsonl(folder / "calls.jsonl", [{"case_id": "a", "model": "m", "output": ""}] * 3)

    assert "3 output(s) are empty" in det(folder, "import", "calls.jsonl").stdout


def test_import_needs_no_config(tmp_path):
    write_jsonl(tmp_path / "calls.jsonl", [{"case_id": "a", "model": "m", "output": "\ud800\x00"}] * 2)
    result = det(tmp_path, "import", "calls.jsonl", "--day", "2023-01-01", "--format", "json")

    assert [(run["day"], run["exact_match_rate"]) for run in json.loads(result.stdout)] == [("2023-01-01", 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--day", "2021-12-31"], "days run from 2022-01-01"),
        (["--day", "2999-01-01"], "to today"),
        (["--column", "output=reply"], "no such column"),
        (["--column", "ouput=output"], "Did you mean 'output'"),
    ],
)
def test_a_refused_import_stores_nothing(folder, options, message):
    result = det(folder, "import", "calls.jsonl", *options)

    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (folder / "data" / "runs").exists()


@needs_recorded_data
def test_published_figures_reach_the_warehouse(tmp_path):
    expected = json.loads((FOLDER / "expected.json").read_text())
    write_project(tmp_path, case_defaults={"schema": expected["schemas"]["extraction"]})

    assert det(tmp_path, "import", recorded_path("rover_json_extraction")).exit_code == 0
    rows = {row["model_version"]: row for row in query(tmp_path, "from run_metrics")}
    for model, figures in expected["files"]["rover_json_extraction.jsonl.gz"]["models"].items():
        theirs, ours = figures["recomputed"], rows[model]
        assert ours["pairwise_match_rate"] == pytest.approx(theirs["pairwise_exact_match"], abs=1e-6)
        assert ours["edit_distance"] == pytest.approx(theirs["normalized_levenshtein_distance"], abs=1e-6)
        assert ours["latency_cv"] == pytest.approx(theirs["ok_latency_cv_mean_over_cases"], abs=1e-6)
        assert ours["latency_p99_ms"] == pytest.approx(theirs["ok_latency_ms_p99"], abs=1e-5)
        assert ours["format_pass_rate"] == pytest.approx(theirs["schema_pass_raw_rows"] / ours["usable_calls"])
