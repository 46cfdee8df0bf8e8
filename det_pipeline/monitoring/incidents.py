"""Opening and ending incidents, from the records and derived files alone."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from det_pipeline.comparison.links import OTHER_CHECKOUT
from det_pipeline.errors import InputError, PipelineError
from det_pipeline.monitoring.delivery import write_alerts
from det_pipeline.monitoring.drift_alerts import accept_drift
from det_pipeline.monitoring.following import follow_new_runs
from det_pipeline.monitoring.gate_alerts import follow_gate
from det_pipeline.monitoring.ledger import Incident, Ledger, ledger_path, read_incidents, read_ledger, write_ledger
from det_pipeline.monitoring.missed_nights import check_missed, monitored_versions
from det_pipeline.project import Project
from det_pipeline.store.folder import Store
from det_pipeline.store.run import now, today
from det_pipeline.store.sources import alerts_path

_NORMALISED = ("drift", "served_model")


@contextmanager
def editing(store: Store, version: str) -> Iterator[Ledger]:
    with store.lock("incidents"):
        ledger = read_ledger(store, version)
        before = ledger.model_dump()
        yield ledger
        if ledger.model_dump() != before:
            write_ledger(store, ledger)
        # By the files' times, which also mends a crash between the two writes.
        if ledger.incidents and _written_ns(alerts_path(store)) <= _written_ns(ledger_path(store, version)):
            write_alerts(store)


def _written_ns(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def update_incidents(project: Project, versions: Iterable[str] | None = None) -> None:
    """Take in whatever is new. Calling it again changes nothing, and `deliver` does the telling.

    Monitored versions are always included, as nothing else would notice that one of them did not run.
    """
    monitored = monitored_versions(project)
    for version in dict.fromkeys(project.version_names() if versions is None else [*versions, *monitored]):
        # Sampled for one verdict only: its incidents would repeat the version's own, and nothing would end them.
        if version.endswith(OTHER_CHECKOUT):
            continue
        with editing(project.store, version) as ledger:
            follow_new_runs(project, ledger)
            follow_gate(project, ledger)
            # A run that failed to start has its own incident.
            if not ledger.open_incidents("failed_run"):
                check_missed(project, ledger, now())


def expect_nightly_runs(project: Project) -> None:
    """The daemon's schedule covers the monitored versions from now on."""
    for version in monitored_versions(project):
        with editing(project.store, version) as ledger:
            ledger.scheduled_at = ledger.scheduled_at or now()


def record_failure(project: Project, version: str, message: str) -> None:
    """A run died with an error. The next valid run ends the incident."""
    with editing(project.store, version) as ledger:
        # First the runs from before the failure, which must not end it.
        follow_new_runs(project, ledger)
        ledger.open("failed_run", today(), message)


@contextmanager
def recording_failure(project: Project, versions: Sequence[str]) -> Iterator[None]:
    """Around sampling. An error is put down to the version that it names, or else to the last."""
    try:
        yield
    except PipelineError as error:
        named = (version for version in versions if str(error).startswith(f"Version '{version}'"))
        record_failure(project, next(named, versions[-1]), str(error))
        raise


def accept(project: Project, name: str) -> list[Incident]:
    """End the incident with this id, or this version's drift and served-model incidents, as the new normal."""
    chosen = [
        incident
        for incident in read_incidents(project.store)
        if incident.is_open
        and (incident.incident_id == name or (incident.model_version == name and incident.kind in _NORMALISED))
    ]
    if not chosen:
        raise InputError(
            f"'{name}' is neither an open incident nor a version with an open drift or served-model incident. "
            "`det-pipeline alerts` lists them."
        )
    with editing(project.store, chosen[0].model_version) as ledger:
        for incident in chosen:
            if incident.kind == "drift":
                accept_drift(project.store, ledger)
            elif incident.kind == "served_model":
                ledger.accepted_models.append(incident.subject)
            elif incident.kind == "missed_run":
                ledger.scheduled_at, ledger.sampled_at = None, ledger.sampled_at[-1:]
            ledger.end(incident.kind, today(), "Accepted by a user.", incident.subject)
    return chosen
