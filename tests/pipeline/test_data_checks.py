import pandas as pd
import pytest

from det_pipeline.monitoring.checks_data import check_calls
from det_pipeline.monitoring.expectations import validate
from det_pipeline.project import Project
from det_pipeline.store.parquet import write_rows
from det_pipeline.store.record_tables import CALLS
from det_pipeline.store.run import Run, new_run_id, now
from det_pipeline.suite.case import Case
from det_pipeline.suite.snapshot import Snapshot
from tests.commands import det, query, write_project

GOOD = {"case_id": "a", "repeat": 0, "output": "x", "latency_ms": 5.0}


def stored_run(folder, calls):
    store, snapshot = Project.load(write_project(folder)).store, Snapshot.of([Case(id="a")])
    run = Run(
        run_id=new_run_id(now()),
        model_version="m",
        started_at=now(),
        status="complete",
        snapshot_id=snapshot.id,
        planned_calls=2,
    )
    store.save_snapshot(snapshot)
    store.start_run(run, {"a": 2})
    write_rows(store.calls_path(run), CALLS, calls)
    return store, run


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ({"repeat": 1, "case_id": "b"}, "calls_are_planned"),
        ({"repeat": None}, "calls_have_repeats"),
        ({}, "one_usable_call_per_repeat"),
        ({"repeat": 1, "latency_ms": -1.0}, "latency_is_not_negative"),
    ],
)
def test_each_data_check_can_fail(tmp_path, fault, check):
    results = check_calls(*stored_run(tmp_path, [GOOD, GOOD | fault]))

    assert [row["check_name"] for row in results if not row["passed"]] == [check]


def test_unsound_calls_get_no_figures_and_the_failure_is_published(tmp_path):
    stored_run(tmp_path, [GOOD, GOOD])
    det(tmp_path, "rescore")

    assert not query(tmp_path, "from case_metrics")
    assert query(tmp_path, "select case_ids from check_results where not passed") == [{"case_ids": ["a"]}]


def test_a_run_with_no_calls_is_invalid(tmp_path):
    stored_run(tmp_path, [])
    det(tmp_path, "rescore")

    assert query(tmp_path, "select status from runs") == [{"status": "invalid"}]
    assert not query(tmp_path, "from check_results where passed")


@pytest.mark.parametrize("values", [[], [None, None]])
def test_empty_and_all_null_data_never_pass(values):
    expectation = ("ExpectColumnValuesToBeBetween", {"column": "x", "min_value": 0})

    assert validate(pd.DataFrame({"x": values}, dtype=float), "suite", {"x": expectation})["x"].passed is None
