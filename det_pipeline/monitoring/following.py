"""Following a version's runs in order, once each, and taking in history that arrives late."""

from datetime import date

from det_pipeline.monitoring.drift_alerts import DriftFollower
from det_pipeline.monitoring.ledger import Incident, Ledger
from det_pipeline.monitoring.missed_nights import follow_start
from det_pipeline.monitoring.run_alerts import follow_served_models, follow_thresholds, follow_validity
from det_pipeline.project import Project
from det_pipeline.store.metric_tables import CHECK_RESULTS, RUN_METRICS
from det_pipeline.store.parquet import read_derived
from det_pipeline.store.run import Run, today, version_key

_FIGURES = ("is_valid", "usable_calls", "planned_calls", "served_models", "notes")


def follow_new_runs(project: Project, ledger: Ledger) -> None:
    store, version, seen = project.store, ledger.model_version, set(ledger.seen_run_ids)
    # By folder name, so that a year of manifests stays unread.
    folders = (store.root / "runs" / version_key(version)).glob("*")
    unseen = [folder.name for folder in folders if folder.name not in seen and (folder / "manifest.json").exists()]
    runs = sorted((store.run(version, run_id) for run_id in unseen), key=_order)
    for run in runs:
        if run.kind == "full" and run.source == "sampled":
            follow_start(project, ledger, run)

    runs = [run for run in runs if run.is_finished and store.is_settled(run)]
    ledger.seen_run_ids += [run.run_id for run in runs]
    for run in runs if ledger.open_incidents("failed_run") else ():
        if any(row["is_valid"] for row in read_derived(store, run, RUN_METRICS, ["is_valid"])):
            ledger.end("failed_run", run.day, "A valid run has completed.")
    if not (full := [run for run in runs if run.kind == "full"]):
        return
    if ledger.progress.last_started_at and full[0].started_at < ledger.progress.last_started_at:
        _replay(project, ledger)
    else:
        _follow(project, ledger, full)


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
    imported = {run.run_id for run in runs if run.source == "imported"}
    for incident in ledger.incidents[known:]:
        incident.is_quiet = not incident.is_open and incident.run_id in imported


def _replay(project: Project, ledger: Ledger) -> None:
    """Work the history out again with the older runs in their place. Nobody hears of an incident twice."""
    fresh = Ledger(**ledger.model_dump(include={"model_version", "normal_from", "accepted_models"}))
    fresh.updated_at = ledger.updated_at
    runs = (project.store.run(ledger.model_version, run_id) for run_id in ledger.seen_run_ids)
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
