import shutil

from det_pipeline.monitoring.incidents import record_failure
from det_pipeline.scoring import score_run
from det_pipeline.store.diff_tables import VERSION_DIFFS
from det_pipeline.store.metric_tables import CHECK_RESULTS
from det_pipeline.store.parquet import write_derived
from tests.commands import det, query, write_jsonl
from tests.monitoring.history import day, incidents, make_project, notify, outputs, store_run

FLAKY = outputs(odd=2)
FAILED = {"c0": [None] * 10}


def test_a_lasting_breach_is_one_message_and_its_end_another(project, webhook):
    for number, texts in enumerate([outputs(), FLAKY, FLAKY, FLAKY, outputs(), outputs()]):
        store_run(project, number, texts)
        notify(project)
        notify(project)
    assert incidents(project, "threshold") == [(1, 4)]
    assert webhook.titles == ["prod: threshold breached", "prod: threshold breached (resolved)"]
    opening = webhook.messages[0]["message"]
    for part in ("exact_match_rate is 0.8", "0.95", f"since {day(1)}", "c0, c1", "det-pipeline thresholds prod"):
        assert part in opening


def test_limits_breached_together_share_a_message_and_hide_no_later_one(project, webhook):
    store_run(project, 0, {"c0": list("abcdefghij")})
    notify(project)
    store_run(project, 1, {"c0": [*"abcdefghi", None]})
    notify(project)
    first, second = (message["message"] for message in webhook.messages)
    assert "exact_match_rate" in first and "edit_distance" in first
    assert "error_rate" in second and "exact_match_rate" not in second


def test_what_is_not_measured_ends_nothing(project):
    store_run(project, 0, FLAKY)
    store_run(project, 1, {"c0": ["once"]})
    store_run(project, 2, FAILED)
    store_run(project, 3, kind="smoke")
    notify(project)
    assert incidents(project, "threshold") == [(0, None)]
    assert incidents(project, "invalid_run") == [(2, None)]
    store_run(project, 4)
    notify(project)
    assert incidents(project, "threshold") + incidents(project, "invalid_run") == [(0, 4), (2, 4)]


def test_imported_history_is_recorded_and_only_what_is_open_is_told(project, webhook):
    notify(project)
    runs = [store_run(project, n, texts, score=False) for n, texts in enumerate([FLAKY, outputs(), FLAKY, FLAKY])]
    for run in runs:
        score_run(project, run)
        # As a sensor would, in the middle of the import.
        notify(project)
    assert incidents(project, "threshold") == [(0, 1), (2, None)]
    assert webhook.titles == ["prod: threshold breached"]


def test_older_history_imported_later_moves_incidents_and_tells_nothing_twice(project, webhook):
    store_run(project, 10, FLAKY)
    notify(project)
    for number, texts in [(5, FLAKY), (6, outputs()), (9, FLAKY)]:
        store_run(project, number, texts)
        notify(project)
    assert incidents(project, "threshold") == [(5, 6), (9, None)]
    store_run(project, 11)
    notify(project)
    assert webhook.titles == ["prod: threshold breached", "prod: threshold breached (resolved)"]


def test_drift_opens_stays_and_can_be_accepted(project, webhook):
    swapped = outputs(answer="Quite another reply:")
    for number in range(18):
        store_run(project, number, outputs() if number < 9 else swapped)
        if number == 12:
            shutil.rmtree(project.store.root / "cache")
        notify(project)
    assert incidents(project, "drift") == [(9, None)]
    assert webhook.titles == ["prod: drift"]
    assert f"since {day(9)}" in webhook.messages[0]["message"]

    assert det(project.root, "alerts", "accept", "prod").exit_code == 0
    for number, texts in [(18, swapped), (19, swapped), (20, outputs())]:
        store_run(project, number, texts)
        notify(project)
    assert [opened for opened, _ in incidents(project, "drift")] == [9, 20]
    assert det(project.root, "alerts", "accept", "nobody").exit_code == 2


def test_drift_ends_after_two_usual_nights_and_an_edit_raises_none(project):
    for number in range(13):
        store_run(project, number, outputs(odd=5 if number == 8 else 0), definition_hash="first")
    for number in (13, 14):
        store_run(project, number, outputs(odd=5, answer="Edited"), definition_hash="second")
    notify(project)
    assert incidents(project, "drift") == [(8, 10)]


def test_a_changed_served_model(project, webhook):
    for number, model in enumerate(["m-05", "m-06", "m-06", "m-05"]):
        store_run(project, number, call={"served_model": model})
        notify(project)
    assert incidents(project, "served_model") == [(1, 3)]
    assert "with m-06. Before, it was m-05" in webhook.messages[0]["message"]


def test_a_failure_lasts_until_a_later_valid_run(project, webhook):
    store_run(project, 99)
    for _ in range(2):
        record_failure(project, "prod", "The key was refused.")
        notify(project)
    assert incidents(project, "failed_run") == [(100, None)]
    store_run(project, 100, hour=0)
    notify(project)
    assert webhook.titles == ["prod: failed run", "prod: failed run (resolved)"]


def store_verdict(project, run, verdict):
    row = {"baseline_version": "prod", "baseline_run_id": "run", "verdict": verdict, "reasons": ["It fell."]}
    write_derived(project.store, run, VERSION_DIFFS, [row], "run")
    write_derived(project.store, run, CHECK_RESULTS, [{"kind": "gate", "subject": "run", "case_ids": ["c3"]}], "run")


def test_imported_verdicts_are_recorded_and_a_block_dates_from_its_first_night(project, webhook):
    for number, verdict in enumerate(["pass", "block", "block", "pass", *["block"] * 12]):
        store_verdict(project, store_run(project, number, version="next"), verdict)
    notify(project)
    notify(project)
    assert incidents(project, "gate") == [(1, 3), (4, None)]
    assert webhook.titles == ["next: gate blocked"]
    assert "`det-pipeline gate next --baseline prod`" in webhook.messages[0]["message"]


def test_a_blocked_gate_is_not_ended_by_a_smoke_pass(project, webhook):
    for number, (kind, verdict) in enumerate(
        [("full", "block"), ("full", "invalid"), ("smoke", "pass"), ("full", "pass")]
    ):
        run = store_run(project, number, version="next", kind=kind)
        notify(project)
        store_verdict(project, run, verdict)
        notify(project)
    assert incidents(project, "gate") == [(0, 3)]
    assert "Blocked against prod. It fell.\nCases: c3" in webhook.messages[0]["message"]


def test_under_cron_a_gap_in_a_nightly_habit_is_a_missed_night(tmp_path, webhook):
    project = make_project(tmp_path, versions={name: {"model": "m"} for name in ("prod", "occasional")})
    notify(project)
    for number in (94, 95, 96, 100):
        store_run(project, number, source="sampled", hour=0)
    for number in (80, 90, 91):
        store_run(project, number, version="occasional", source="sampled")
    notify(project)
    assert incidents(project, "missed_run") == [(97, 100)]
    assert webhook.titles == ["prod: missed run, missed run (resolved)"]


def test_a_habit_that_stops_is_found_by_alerts_check(tmp_path, webhook):
    project = make_project(tmp_path, versions={"prod": {"model": "m"}})
    for number in (94, 95, 96):
        store_run(project, number, source="sampled")
    assert det(tmp_path, "alerts", "check").exit_code == 0
    assert webhook.titles == ["prod: missed run"]
    notify(make_project(tmp_path, versions={"prod": {"model": "m", "monitor": False}}))
    assert incidents(project, "missed_run") == [(97, 100)]


def test_import_tells_of_what_is_open_and_of_what_a_later_suite_finds(project, webhook):
    calls = [
        {"model": "prod", "case_id": "c", "output": text, "timestamp": f"{day(number)}T02:00:00Z"}
        for number, texts in enumerate([["a", "b"], ["a", "a"]])
        for text in texts
    ]
    path = write_jsonl(project.root / "log.jsonl", calls)
    assert det(project.root, "import", path, "--split-days").exit_code == 0
    rows = query(project.root, "select distinct kind, opened_day, resolved_day from alerts")
    assert rows == [{"kind": "threshold", "opened_day": str(day(0)), "resolved_day": str(day(1))}]
    assert webhook.titles == []

    suite = write_jsonl(project.root / "suite.jsonl", [{"id": "c", "prompt": "Say it.", "pattern": "^z"}])
    det(project.root, "import", path, "--split-days", "--suite", suite)
    assert webhook.titles == ["prod: threshold breached"]
    assert "format_pass_rate" in webhook.messages[0]["message"]


def test_a_baseline_from_another_checkout_has_no_incidents_of_its_own(project, webhook):
    for version in ("prod", "prod@base"):
        store_run(project, 0, FLAKY, version)
    notify(project)
    assert webhook.titles == ["prod: threshold breached"]
