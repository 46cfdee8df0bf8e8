"""Diffs of stored runs: from their calls to `version_diffs`, `case_diffs` and the gate's check."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from det_pipeline.comparison.approvals import find_approval
from det_pipeline.comparison.compare import compare_calls
from det_pipeline.comparison.findings import NAMED_CASES, Finding, counted
from det_pipeline.comparison.links import Link, link_new_run, links_of, smoke_ids
from det_pipeline.comparison.result import Comparison
from det_pipeline.metrics.models import Models
from det_pipeline.metrics.replies import RunCalls, read_calls
from det_pipeline.project import Project
from det_pipeline.store.diff_tables import CASE_DIFFS, VERSION_DIFFS
from det_pipeline.store.folder import Store
from det_pipeline.store.metric_tables import CHECK_RESULTS
from det_pipeline.store.parquet import Row, read_derived, write_derived
from det_pipeline.store.run import Run
from det_pipeline.suite.case import Case

Judged = tuple[RunCalls, dict[str, Case]]


def diff_run(project: Project, run: Run, rescore: bool) -> list[Row]:
    """Make the diffs that a finished run is due, and return its `version_diffs` rows."""
    store = project.store
    linked = [] if store.is_settled(run) else link_new_run(project, run)
    for candidate in (run, *(other for other in linked if other != run)):
        made = {row["baseline_run_id"] for row in read_derived(store, candidate, VERSION_DIFFS, ["baseline_run_id"])}
        for link in links_of(store, candidate):
            if link.baseline_run_id not in made or (rescore and candidate is run):
                write_diff(project, candidate, link, compare_runs(project, candidate, link))
    return read_derived(store, run, VERSION_DIFFS)


def compare_runs(project: Project, run: Run, link: Link, smoke: bool = False) -> Comparison:
    store, config = project.store, project.config
    baseline = link.baseline(store)
    before, after = _read(project, baseline), _read(project, run)
    remarks = [*_failed_data_checks(store, baseline, before[0]), *_failed_data_checks(store, run, after[0])]
    if link.backfill_run_ids is not None:
        earlier = [_read(project, store.run(run.model_version, run_id)) for run_id in link.backfill_run_ids]
        if newer := sorted(after[1].keys() - before[1].keys()):
            remarks.append(Finding("pairing", "note", f"Left out: {counted(len(newer))} added since.", newer))
        after = _matching(before[1], [after, *earlier])
    elif smoke or run.kind == "smoke":
        scope = smoke_ids(store, run)
        before, after = _only(before, scope), _only(after, scope)
    comparison = compare_calls(
        before[0],
        after[0],
        before[1],
        after[1],
        Models.of(project),
        config.gate,
        link.is_strict,
        cv_limit=config.thresholds.limits(run.model_version).get("latency_cv"),
        is_timing_reliable=run.is_timing_reliable and baseline.is_timing_reliable,
    )
    return comparison.with_findings(remarks)


def _read(project: Project, run: Run) -> Judged:
    return read_calls(project.store.calls_path(run), project.store.plan(run)), project.cases_of(run)


def _only(judged: Judged, case_ids: Collection[str]) -> Judged:
    calls, cases = judged
    return replace(calls, cases={key: value for key, value in calls.cases.items() if key in case_ids}), cases


def _matching(wanted: dict[str, Case], runs: list[Judged]) -> Judged:
    """For each wanted case, the calls of the first run that sent the same input."""
    calls, cases = RunCalls({}), {}
    for case_id, case in wanted.items():
        for own_calls, own_cases in runs:
            if case_id in own_cases and own_cases[case_id].pairs_with(case):
                calls.cases[case_id], cases[case_id] = own_calls.cases[case_id], own_cases[case_id]
                break
    return calls, cases


def _failed_data_checks(store: Store, run: Run, calls: RunCalls) -> Iterator[Finding]:
    checks = read_derived(store, run, CHECK_RESULTS, ["kind", "passed"])
    # Too few usable calls fail a data check too, and the comparison says so itself.
    if calls.is_valid and any(check["kind"] == "data" and check["passed"] is False for check in checks):
        yield Finding("validity", "invalid", "One of the runs failed a data check: see the table check_results.")


def write_diff(project: Project, run: Run, link: Link, comparison: Comparison) -> None:
    store, part = project.store, link.baseline_run_id
    baseline = link.baseline(store)
    names = {"baseline_version": baseline.model_version, "baseline_run_id": part}
    write_derived(store, run, CASE_DIFFS, (row | names for row in comparison.case_rows()), part)
    write_derived(store, run, CHECK_RESULTS, [_gate_check(project, run, baseline, comparison)], part)
    # Last, because it marks the diff as made.
    write_derived(store, run, VERSION_DIFFS, [comparison.summary | names | {"baseline_day": baseline.day}], part)


def _gate_check(project: Project, run: Run, baseline: Run, comparison: Comparison) -> Row:
    is_approved = find_approval(project, run, baseline, comparison.verdict) is not None
    passed = is_approved or comparison.verdict == "pass"
    verdict = f"{comparison.verdict}{', approved' if is_approved else ''}"
    return {
        "check_name": "gate",
        "kind": "gate",
        "scope": "run",
        "subject": baseline.run_id,
        "status": "passed" if passed else "failed",
        "passed": passed,
        "message": " ".join([f"Verdict against {baseline.model_version}: {verdict}.", *comparison.reasons[:3]]),
        "case_ids": [] if passed else comparison.case_ids[:NAMED_CASES],
    }


def latest_gate_check(store: Store, runs: Iterable[Run]) -> tuple[str, Row] | None:
    """The verdict that was last asked for on any of these runs, and its check."""
    links = [(link, run) for run in runs for link in links_of(store, run)]
    if not links:
        return None
    link, run = max(links, key=lambda pair: pair[0].made_at)
    verdicts = {row["baseline_run_id"]: row["verdict"] for row in read_derived(store, run, VERSION_DIFFS)}
    checks = {row["subject"]: row for row in read_derived(store, run, CHECK_RESULTS) if row["kind"] == "gate"}
    return verdicts[link.baseline_run_id], checks[link.baseline_run_id]
