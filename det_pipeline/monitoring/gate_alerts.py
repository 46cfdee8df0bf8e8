"""The incident of a version that the gate blocks."""

from collections.abc import Iterator

from det_pipeline.hashing import content_hash
from det_pipeline.monitoring.ledger import Ledger
from det_pipeline.project import Project
from det_pipeline.store.diff_tables import VERSION_DIFFS
from det_pipeline.store.folder import Store
from det_pipeline.store.metric_tables import CHECK_RESULTS
from det_pipeline.store.parquet import Row, read_derived
from det_pipeline.store.run import Run, today

_RUNS_SEARCHED = 10
_COLUMNS = ("baseline_version", "baseline_run_id", "verdict", "reasons")


def follow_gate(project: Project, ledger: Ledger) -> None:
    """Verdicts can come long after their runs, so this looks at the last one judged again each time."""
    if ledger.model_version == project.config.baseline and ledger.was_candidate:
        ledger.end("gate", today(), "It is now the baseline.")
    ledger.was_candidate = ledger.model_version != project.config.baseline

    known, unjudged = len(ledger.incidents), list(_unjudged(project.store, ledger))
    for run, verdicts in reversed(unjudged):
        ledger.last_judged = run.run_id, _digest(verdicts)
        _act(project.store, ledger, run, verdicts)
    ledger.keep_history_quiet(known, (run for run, _ in unjudged))


def _unjudged(store: Store, ledger: Ledger) -> Iterator[tuple[Run, list[Row]]]:
    """The runs with verdicts, newest first, back to the one last acted on."""
    # An id starts with the run's second. Among runs of one second, the one stored last counts.
    run_ids = sorted(ledger.seen, key=lambda run_id: (run_id.partition("-")[0], ledger.seen[run_id][0]), reverse=True)
    has_verdicts = False
    for count, run_id in enumerate(run_ids):
        if count >= _RUNS_SEARCHED and not has_verdicts:
            return
        run = store.run(ledger.model_version, run_id)
        if run.kind in ("full", "smoke") and (verdicts := _latest_verdicts(store, run)):
            has_verdicts = True
            if ledger.last_judged != (run_id, _digest(verdicts)):
                yield run, verdicts
        if ledger.last_judged and ledger.last_judged[0] == run_id:
            return


def _digest(verdicts: list[Row]) -> str:
    return content_hash([(row["baseline_run_id"], row["verdict"]) for row in verdicts])


def _latest_verdicts(store: Store, run: Run) -> list[Row]:
    """One for each baseline version, against the newest of its runs."""
    rows = sorted(read_derived(store, run, VERSION_DIFFS, _COLUMNS), key=lambda row: row["baseline_run_id"])
    return list({row["baseline_version"]: row for row in rows if row["verdict"] != "invalid"}.values())


def _act(store: Store, ledger: Ledger, run: Run, verdicts: list[Row]) -> None:
    if blocked := next((row for row in verdicts if row["verdict"] == "block"), None):
        baseline = blocked["baseline_version"]
        message = " ".join([f"Blocked against {baseline}.", *blocked["reasons"][:3]])
        ledger.open("gate", run.day, message, baseline, run_id=run.run_id, case_ids=_worst_cases(store, run, blocked))
        return
    for incident in ledger.open_incidents("gate"):
        # The smoke subset may lack the very cases that blocked a full run.
        if run.kind == "full" or store.run(run.model_version, str(incident.run_id)).kind == "smoke":
            latest = verdicts[-1]
            ledger.end("gate", run.day, f"The verdict against {latest['baseline_version']} is {latest['verdict']}.")


def _worst_cases(store: Store, run: Run, verdict: Row) -> list[str]:
    checks = (row for row in read_derived(store, run, CHECK_RESULTS) if row["kind"] == "gate")
    return next((row["case_ids"] for row in checks if row["subject"] == verdict["baseline_run_id"]), [])
