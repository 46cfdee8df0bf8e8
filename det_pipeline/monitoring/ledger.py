"""The record of a version's incidents, and of how far its runs have been followed."""

import secrets
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from det_pipeline.escaping import storable
from det_pipeline.store.atomic import write_text
from det_pipeline.store.folder import Store
from det_pipeline.store.run import Run, now, version_key

Kind = Literal["threshold", "drift", "gate", "served_model", "invalid_run", "failed_run", "missed_run", "new_version"]


class Record(BaseModel):
    model_config = ConfigDict(protected_namespaces=(), defer_build=True)


class Incident(Record):
    incident_id: str = Field(default_factory=lambda: secrets.token_hex(4))
    model_version: str
    kind: Kind
    subject: str = ""
    message: str
    began_day: date
    opened_day: date
    run_id: str | None = None
    observed: float | None = None
    expected: float | None = None
    case_ids: list[str] = Field(default_factory=list)
    resolved_day: date | None = None
    resolution: str | None = None
    # When each was noticed. What one update notices goes out as one message.
    opened_at: datetime
    resolved_at: datetime | None = None
    # Old history: it had ended before anyone could be told.
    is_quiet: bool = False

    @property
    def is_open(self) -> bool:
        return self.resolved_day is None

    @property
    def identity(self) -> tuple[str, str]:
        """A version has one open incident of each kind at most, or of each limit and served model."""
        return self.kind, self.subject if self.kind in ("threshold", "served_model") else ""


class OpenDrift(Record):
    rule: Literal["step", "slide"]
    began_day: date
    figures: list[str]


class Progress(Record):
    """What following the runs in order has established. Older history starts it afresh."""

    last_started_at: datetime | None = None
    definition_hash: str | None = None
    usual_models: list[str] = Field(default_factory=list)
    # The runs since the version was last edited or a drift was accepted.
    drift_run_ids: list[str] = Field(default_factory=list)
    drift_spans: list[tuple[date, date]] = Field(default_factory=list)
    drift: OpenDrift | None = None


class Ledger(Record):
    model_version: str
    incidents: list[Incident] = Field(default_factory=list)
    # By run id: when its manifest was written, and its snapshot, which importing it with another suite replaces.
    seen: dict[str, tuple[int, str]] = Field(default_factory=dict)
    progress: Progress = Field(default_factory=Progress)
    # What a user has accepted as normal.
    normal_from: date = date.min
    accepted_models: list[str] = Field(default_factory=list)
    # The run last acted on, and a hash of its verdicts.
    last_judged: tuple[str, str] | None = None
    was_candidate: bool = False
    # Since when the daemon has owed this version a nightly run.
    scheduled_at: datetime | None = None
    # The start of the last sampled run on each of the last few days that had one.
    sampled_at: list[datetime] = Field(default_factory=list)
    updated_at: datetime = Field(default_factory=now, exclude=True)

    def open_incidents(self, kind: Kind, subject: str | None = None) -> list[Incident]:
        return [one for one in self.incidents if one.is_open and one.kind == kind and subject in (None, one.subject)]

    def open(self, kind: Kind, day: date, message: str, subject: str = "", **details: Any) -> None:
        """Nothing happens while the same incident is still open."""
        details = {"began_day": day, "opened_day": day, "opened_at": self.updated_at, **details}
        new = Incident(
            model_version=self.model_version, kind=kind, subject=subject, message=storable(message), **details
        )
        if all(incident.identity != new.identity for incident in self.open_incidents(kind)):
            self.incidents.append(new)

    def end(self, kind: Kind, day: date, resolution: str, subject: str | None = None) -> None:
        for incident in self.open_incidents(kind, subject):
            self.close(incident, day, resolution)

    def close(self, incident: Incident, day: date, resolution: str) -> None:
        incident.resolved_day = max(day, incident.opened_day)
        incident.resolution, incident.resolved_at = resolution, self.updated_at

    def keep_history_quiet(self, first_new: int, runs: Iterable[Run]) -> None:
        """Of the incidents from that index on, nobody hears of one that an imported run opened and is already over."""
        imported = {run.run_id for run in runs if run.source == "imported"}
        for incident in self.incidents[first_new:]:
            incident.is_quiet = not incident.is_open and incident.run_id in imported


def monitoring_path(store: Store, name: str) -> Path:
    return store.root / "monitoring" / name


def ledger_path(store: Store, version: str) -> Path:
    return monitoring_path(store, "incidents") / f"{version_key(version)}.json"


def read_ledger(store: Store, version: str) -> Ledger:
    path = ledger_path(store, version)
    return Ledger.model_validate_json(path.read_bytes()) if path.exists() else Ledger(model_version=version)


def write_ledger(store: Store, ledger: Ledger) -> None:
    write_text(ledger_path(store, ledger.model_version), ledger.model_dump_json(indent=1))


def read_incidents(store: Store) -> list[Incident]:
    """Of every version, oldest first."""
    paths = sorted(monitoring_path(store, "incidents").glob("*.json"))
    incidents = [one for path in paths for one in Ledger.model_validate_json(path.read_bytes()).incidents]
    return sorted(incidents, key=lambda incident: (incident.opened_day, incident.opened_at))
