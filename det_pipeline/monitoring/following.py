"""Following a version's runs in order, once each, and taking in history that arrives late."""

import os
import time
from contextlib import suppress
from datetime import date

from det_pipeline.monitoring.drift_alerts import DriftFollower
from det_pipeline.monitoring.ledger import Incident, Ledger
from det_pipeline.monitoring.missed_nights import follow_start
from det_pipeline.monitoring.run_alerts import follow_served_models, follow_thresholds, follow_validity
from det_pipeline.project import Project
from det_pipeline.store.folder import Store
from det_pipeline.store.metric_tables import CHECK_RESULTS, RUN_METRICS
from det_pipeline.store.parquet import read_derived
from det_pipeline.store.run import Run, today, version_key

_FIGURES = ("is_valid", "usable_calls", "planned_calls", "served_models", "notes")
# An import that has not finished in this time has died.
_IMPORT_S = 3600


def follow_new_runs(project: Project, ledger: Ledger) -> None:
    store, followed = project.store, set(ledger.seen)
    runs = _take_new_runs(project, ledger)
    for run in runs if ledger.open_incidents("failed_run") else ():
        if any(row["is_valid"] for row in read_derived(store, run, RUN_METRICS, ["is_valid"])):
            ledger.end("failed_run", run.day, "A valid run has completed.")
    if not (full := [run for run in runs if run.kind == "full"]):
        return
    latest = ledger.progress.last_started_at
    if latest and any(run.started_at < latest or run.run_id in followed for run in full):
        _replay(project, ledger)
    else:
        _follow(project, ledger, full)


def _take_new_runs(project: Project, ledger: Ledger) -> list[Run]:
    """The scored runs that are new to the ledger, oldest first. A year of known manifests stays unread."""
    store, written = project.store, {}
    for folder in (store.root / "runs" / version_key(ledger.model_version)).glob("*"):
        with suppress(FileNotFoundError, NotADirectoryError):
            stamp = os.stat(f"{folder}/manifest.json").st_mtime_ns
            if folder.name not in ledger.seen or ledger.seen[folder.name][0] != stamp:
                written[folder.name] = stamp
    runs = sorted((store.run(ledger.model_version, run_id) for run_id in written), key=_order)
    scored = {run.run_id for run in runs if run.is_finished and _is_scored(store, run, written[run.run_id])}
    # Half of an import would announce incidents that the other half ends.
    is_importing = any(
        run.source == "imported" and run.run_id not in scored and time.time() - written[run.run_id] / 1e9 < _IMPORT_S
        for run in runs
    )

    new = []
    for run in runs:
        if run.kind == "full" and run.source == "sampled":
            follow_start(project, ledger, run)
        if run.run_id in scored and not (is_importing and run.source == "imported"):
            if run.run_id not in ledger.seen or ledger.seen[run.run_id][1] != run.snapshot_id:
                new.append(run)
            ledger.seen[run.run_id] = written[run.run_id], run.snapshot_id
    return new


def _is_scored(store: Store, run: Run, written_ns: int) -> bool:
    figures = store.derived_folder(run) / f"{RUN_METRICS.name}.parquet"
    if store.is_settled(run) or (figures.exists() and figures.stat().st_mtime_ns >= written_ns):
        return True
    # Calls that fail a data check never get figures.
    return any(row["kind"] == "data" and row["passed"] is False for row in read_derived(store, run, CHECK_RESULTS))


def _order(run: Run) -> tuple[object, ...]:
    return run.started_at, run.finished_at, run.run_id


def _follow(project: Project, ledger: Ledger, runs: list[Run]) -> None:
    store, progress, drift = project.store, ledger.progress, DriftFollower(project, ledger)
    known = len(ledger.incidents)
    for run in runs:
        progress.last_started_at = run.started_at
        if run.definition_hash:
            if progress.definition_hash not in (None, run.definition_hash):
                drift.restart(run.day)
                progress.usual_models = []
                ledger.end("served_model", run.day, "The version was edited.")
            progress.definition_hash = run.definition_hash
        figures = next(iter(read_derived(store, run, RUN_METRICS, _FIGURES)), None)
        checks = read_derived(store, run, CHECK_RESULTS)
        if (figures or checks) and follow_validity(ledger, run, figures, checks) and figures:
            follow_thresholds(ledger, run, checks)
            follow_served_models(ledger, run, figures["served_models"] or [])
            drift.follow(run)
    drift.save()
    ledger.keep_history_quiet(known, runs)


def _replay(project: Project, ledger: Ledger) -> None:
    """Work the history out again with the older runs in their place. Nobody hears of an incident twice."""
    fresh = Ledger(**ledger.model_dump(include={"model_version", "normal_from", "accepted_models"}))
    fresh.updated_at = ledger.updated_at
    runs = (project.store.run(ledger.model_version, run_id) for run_id in ledger.seen)
    _follow(project, fresh, sorted((run for run in runs if run.kind == "full"), key=_order))
    ledger.progress = fresh.progress

    unmatched = [one for one in ledger.incidents if one.kind in ("threshold", "drift", "served_model", "invalid_run")]
    # Newest first, so that an incident which is still open stays the one that people know of.
    for found in reversed(fresh.incidents):
        known = next((one for one in reversed(unmatched) if _is_the_same(one, found)), None)
        if known is None:
            ledger.incidents.append(found.model_copy(update={"is_quiet": not found.is_open}))
            continue
        unmatched.remove(known)
        kept = {"incident_id", "opened_at", "is_quiet", *(() if known.is_open else ("resolved_at",))}
        ledger.incidents[ledger.incidents.index(known)] = found.model_copy(update=known.model_dump(include=kept))
    for incident in unmatched:
        if incident.is_open:
            ledger.close(incident, today(), "With the older history taken in, this is no incident.")


def _is_the_same(known: Incident, found: Incident) -> bool:
    if known.identity != found.identity or (found.is_open and not known.is_open):
        return False
    return known.opened_day <= (found.resolved_day or date.max) and found.opened_day <= (known.resolved_day or date.max)
