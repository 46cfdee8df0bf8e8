import json
import shutil
from datetime import timedelta

import dagster as dg
import pytest

from det_pipeline.assets.definitions import build_definitions
from det_pipeline.assets.partitions import partition_key
from det_pipeline.store.run import today
from det_pipeline.store.tables import ALL
from tests.commands import det, query, write_project
from tests.fake_provider import FakeProvider, Reply

CASES = [{"id": "steady", "prompt": "a", "category": "x"}, {"id": "flaky", "prompt": "b", "category": "y"}]
QUIET_LATENCY = {"latency_cv": None, "latency_tail_ratio": None}


def flaky(request):
    return json.dumps({"total": 7200.5 if request.prompt == "b" and request.repeat % 2 else 1200.5})


@pytest.fixture
def server():
    with FakeProvider(flaky) as server:
        yield server


@pytest.fixture
def project(tmp_path, server):
    def write(names=("prod",), cases=CASES, thresholds=None, version=None, **config):
        versions = {name: {"model": name, "base_url": server.base_url, **(version or {})} for name in names}
        sampling = {"repeats": 4, "interval_s": 0}
        thresholds = QUIET_LATENCY | (thresholds or {})
        return write_project(tmp_path, cases, versions=versions, sampling=sampling, thresholds=thresholds, **config)

    return write


def check_status(folder, where):
    return [row["status"] for row in query(folder, f"select status from check_results where {where} order by subject")]


def test_a_run_is_sampled_scored_checked_published_and_shown_in_dagster(project, server):
    folder = project(["org/model:v1"])
    result = det(folder, "run")

    assert result.exit_code == 1
    assert all(text in result.stdout for text in ("flaky", "$.total", "exact_match_rate is 0.75"))
    assert query(folder, "select count(*) as n from calls where error is null") == [{"n": len(server.requests)}]
    assert query(folder, "select case_ids from check_results where check_name = 'exact_match_rate'") == [
        {"case_ids": ["flaky"]}
    ]
    with dg.DagsterInstance.from_config(str(folder / "data" / "dagster")) as instance:
        assert instance.get_materialized_partitions(dg.AssetKey("case_metrics")) == {
            partition_key("org/model:v1", today())
        }
        key = dg.AssetCheckKey(dg.AssetKey("case_metrics"), "stability_thresholds")
        assert instance.get_latest_asset_check_evaluation_record(key).status.value == "FAILED"


def test_a_finished_run_is_never_replayed(project, server):
    server.answer = lambda request: "same"
    folder = project()

    assert [det(folder, "run").exit_code for _ in range(2)] == [0, 0]
    assert (len(server.requests), len(query(folder, "from runs"))) == (16, 2)
    assert check_status(folder, "check_name = 'format_pass_rate'") == ["not_measured"] * 2


def test_categories_and_critical_cases_alert_by_themselves(project):
    cases = [*({"id": f"s{n}", "prompt": f"a{n}"} for n in range(20)), CASES[1] | {"critical": True}]
    folder = project(cases=cases, thresholds={"categories": {"y": {"exact_match_rate": 0.6}}})

    assert det(folder, "run").exit_code == 1
    assert check_status(folder, "check_name = 'exact_match_rate'") == ["passed", "failed", "failed"]


def test_an_invalid_run_keeps_its_figures_and_passes_nothing(project, server):
    server.answer = lambda request: Reply("x", headers={"x-litellm-cache-key": "k"} if request.prompt == "b" else {})
    folder = project()

    assert det(folder, "run").exit_code == 4
    assert query(folder, "select status, exact_match_rate from runs join run_metrics using (run_id)") == [
        {"status": "invalid", "exact_match_rate": 1.0}
    ]
    assert "passed" not in check_status(folder, "kind = 'threshold'")
    assert check_status(folder, "check_name = 'usable_share'") == ["failed"]


def test_one_failing_version_does_not_stop_the_others(project, server):
    server.answer = lambda request: Reply(status=401) if request.model == "bad" else "fine"
    result = det(folder := project(["bad", "good"]), "run")

    assert result.exit_code in (2, 4)
    assert "Traceback" not in result.stderr
    assert query(folder, "select model_version from run_metrics") == [{"model_version": "good"}]


def test_mistakes_are_refused_before_any_call(project, server):
    assert "Did you mean 'prod'" in det(project(), "run", "prd").stderr
    assert "Did you mean 'prod'" in det(project(baseline="prd"), "run").stderr
    assert det(project(cases=[CASES[0], CASES[0]]), "run").exit_code == 2
    assert not server.requests


def test_rescore_rebuilds_the_same_tables_with_no_call(project, server):
    folder = project(["prod", "next"], baseline="prod")
    det(folder, "run")
    before, calls = (
        {table.name: query(folder, f"from {table.name} order by all") for table in ALL},
        len(server.requests),
    )
    shutil.rmtree(folder / "data" / "derived")
    (folder / "data" / "warehouse.duckdb").unlink()

    assert det(folder, "rescore").exit_code == 0
    assert before["version_diffs"]
    assert {table.name: query(folder, f"from {table.name} order by all") for table in ALL} == before
    assert len(server.requests) == calls


def test_dagsters_own_job_samples_today_and_never_the_past(project, server):
    folder = project()
    job = build_definitions(folder / "monitor.yaml").resolve_job_def("measure")
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions("model_version", ["prod"])
        past = job.execute_in_process(instance=instance, partition_key=partition_key("prod", today() - timedelta(3)))
        assert not server.requests
        assert not any(check.passed for check in past.get_asset_check_evaluations() if check.check_name != "gate")

        job.execute_in_process(instance=instance, partition_key=partition_key("prod", today()))
    assert query(folder, "select usable_calls from run_metrics") == [{"usable_calls": 8}]


def test_validate_counts_calls_warns_and_estimates_cost(project):
    system = "Request 123e4567-e89b-12d3-a456-426614174000 at 2026-03-01 12:00"
    folder = project(version={"system": system, "prices": {"input": 1e5, "output": 2e5}})
    det(folder, "run")
    plan = json.loads(det(folder, "validate", "--format", "json").stdout)

    assert (plan["calls"], plan["versions"][0]["estimated_cost"]) == (8, pytest.approx(16))
    for cause in ("a timestamp", "a random id", "only 2 case", "only 4 repeat"):
        assert any(cause in warning for warning in plan["warnings"])


def test_init_makes_a_valid_project_and_overwrites_nothing(tmp_path):
    (tmp_path / ".gitignore").write_text("*.log")

    assert [det(tmp_path, command).exit_code for command in ("init", "validate", "init")] == [0, 0, 2]
    assert (tmp_path / ".gitignore").read_text() == "*.log\ndata/\n"
