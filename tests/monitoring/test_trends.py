from datetime import date, timedelta

import duckdb
import pytest

from det_pipeline.store.metric_tables import RUN_METRICS
from det_pipeline.store.monitoring_tables import TRENDS
from det_pipeline.store.parquet import to_arrow
from det_pipeline.store.queries import packaged_sql
from det_pipeline.store.record_tables import RUNS


def run(number, rate, **columns):
    usual = {"model_version": "prod", "kind": "full", "is_valid": True, "snapshot_id": "s", "definition_hash": "d"}
    return usual | {"day": date(2024, 1, 1) + timedelta(number), "exact_match_rate": rate} | columns


def trends(*runs):
    rows = [{"run_id": f"r{index}", "started_at": index} | row for index, row in enumerate(runs)]
    with duckdb.connect() as connection:
        for table in (RUNS, RUN_METRICS):
            connection.register(table.name, to_arrow(table, rows))
        found = connection.execute(packaged_sql("trends")).fetchall()
        assert [column[0] for column in connection.description] == TRENDS.column_names
    return dict(zip(TRENDS.column_names, map(list, zip(*found, strict=True)), strict=True))


def test_averages_span_calendar_days_and_gaps_stay_gaps():
    found = trends(run(0, 1.0), run(6, 0.8), run(7, 0.6), run(28, 0.4), run(28, 0.1, model_version="z"))
    assert found["exact_match_rate_7d"] == pytest.approx([1.0, 0.9, 0.7, 0.4, 0.1])
    assert found["exact_match_rate_28d"] == pytest.approx([1.0, 0.9, 0.8, 0.6, 0.1])
    assert found["measured_days_7d"] == [1, 2, 2, 1, 1]


def test_only_valid_full_runs_count():
    others = [run(1, 0.0, kind=kind) for kind in ("smoke", "diagnostic", "backfill")]
    found = trends(run(0, 1.0), run(0, 0.0, is_valid=False), *others, run(2, None))
    assert found["exact_match_rate"] == [1.0, None]


def test_a_day_is_the_mean_of_the_runs_like_its_last():
    found = trends(run(0, 0.0, definition_hash="old"), run(0, 0.8), run(0, 1.0))
    assert (found["exact_match_rate"], found["run_count"], found["run_id"]) == ([pytest.approx(0.9)], [2], ["r2"])


def test_edits_are_marked():
    edited = {"snapshot_id": "t"}
    found = trends(
        run(0, 1),
        run(1, 1, **edited),
        run(2, 1, **edited, definition_hash=None),
        run(3, 1, **edited, definition_hash="e"),
    )
    assert found["is_suite_changed"] == [False, True, False, False]
    assert found["is_version_changed"] == [False, False, False, True]


def test_a_log_imported_again_after_it_grew_stands_for_its_day():
    part = run(0, 1.0, run_id="z", started_at=0, finished_at=1, snapshot_id="fewer cases")
    found = trends(part, run(0, 0.8, run_id="a", started_at=0, finished_at=2))
    assert (found["exact_match_rate"], found["run_id"]) == ([0.8], ["a"])


def test_the_first_part_of_a_log_is_not_averaged_with_the_whole():
    part = run(0, 1.0, started_at=0, finished_at=1, planned_calls=100)
    found = trends(part, run(0, 0.8, started_at=0, finished_at=2, planned_calls=500))
    assert (found["exact_match_rate"], found["run_count"]) == ([0.8], [1])
