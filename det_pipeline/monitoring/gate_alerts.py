"""The incident of a version that the gate blocks."""

from det_pipeline.hashing import content_hash
from det_pipeline.monitoring.ledger import Ledger
from det_pipeline.project import Project
from det_pipeline.store.diff_tables import CASE_DIFFS, VERSION_DIFFS
from det_pipeline.store.folder import Store
from det_pipeline.store.parquet import Row, read_derived
from det_pipeline.store.run import Run, today

_RUNS_SEARCHED = 10
_COLUMNS = ("baseline_version", "baseline_run_id", "verdict", "reasons")
_CASE_SIGNS = ("is_format_regressed", "is_drifted", "is_changed")


def follow_gate(project: Project, ledger: Ledger) -> None:
    """Verdicts can come long after their runs, so this looks at the latest one each time."""
    if ledger.model_version == project.config.baseline and ledger.was_candidate:
        ledger.end("gate", today(), "It is now the baseline.")
    ledger.was_candidate = ledger.model_version != project.config.baseline

    store = project.store
    for run_id in sorted(ledger.seen, reverse=True)[:_RUNS_SEARCHED]:
        run = store.run(ledger.model_version, run_id)
        if run.kind in ("full", "smoke") and (verdicts := _latest_verdicts(store, run)):
            judged = content_hash([run_id, [(row["baseline_run_id"], row["verdict"]) for row in verdicts]])
            if judged != ledger.judged:
                ledger.judged = judged
                _act(store, ledger, run, verdicts)
            return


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
    rows = read_derived(store, run, CASE_DIFFS, ("baseline_run_id", "case_id", "changes", *_CASE_SIGNS))
    changed = [row for row in rows if row["baseline_run_id"] == verdict["baseline_run_id"] and row["changes"]]
    changed.sort(key=lambda row: [not row[sign] for sign in _CASE_SIGNS])
    return [row["case_id"] for row in changed[:10]]
