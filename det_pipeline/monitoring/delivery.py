"""Telling each channel of each incident's opening and end, once and in order.

What is due follows from the incidents and the record of what was delivered, so there is no queue to lose.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from pydantic import Field

from det_pipeline.monitoring.channels import read_channels
from det_pipeline.monitoring.ledger import Incident, Record, monitoring_path, read_incidents
from det_pipeline.monitoring.messages import Message, incident_message
from det_pipeline.project import Project
from det_pipeline.store.atomic import write_text
from det_pipeline.store.folder import Store
from det_pipeline.store.monitoring_tables import ALERTS
from det_pipeline.store.parquet import Row, write_rows
from det_pipeline.store.run import now
from det_pipeline.store.sources import alerts_path


class Told(Record):
    """When one channel took the messages of each incident."""

    added_at: datetime = Field(default_factory=now)
    opened: dict[str, datetime] = Field(default_factory=dict)
    ended: dict[str, datetime] = Field(default_factory=dict)


class Deliveries(Record):
    channels: dict[str, Told] = Field(default_factory=dict)

    @classmethod
    def read(cls, store: Store) -> "Deliveries":
        path = monitoring_path(store, "deliveries.json")
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def write(self, store: Store) -> None:
        write_text(monitoring_path(store, "deliveries.json"), self.model_dump_json(indent=1))

    def is_old_news(self, incident: Incident, told: Told) -> bool:
        """A new channel hears of what is open, and of what the channel before it never took."""
        if incident.resolved_at is None or incident.resolved_at >= told.added_at:
            return incident.is_quiet
        others = self.channels.values()
        was_missed = any(other.added_at <= incident.resolved_at for other in others) and not any(
            incident.incident_id in other.ended for other in others
        )
        return incident.incident_id not in told.opened and (incident.is_quiet or not was_missed)


def deliver(project: Project) -> list[str]:
    """Send whatever is due. Returns a warning for each channel that failed; the next call tries it again."""
    store, warnings = project.store, []
    if not (channels := read_channels(project)):
        return []
    with store.lock("deliveries"):
        deliveries, incidents = Deliveries.read(store), read_incidents(store)
        before = deliveries.model_dump()
        for channel in channels:
            if channel.key not in deliveries.channels:
                deliveries.channels[channel.key] = Told()
                deliveries.write(store)
        for channel in channels:
            told = deliveries.channels[channel.key]
            news = [incident for incident in incidents if not deliveries.is_old_news(incident, told)]
            for message, opened, ended in _due(news, told):
                if problem := channel.send(message):
                    warnings.append(f"{problem} The alert is kept and will be sent again.")
                    break
                told.opened |= {incident.incident_id: now() for incident in opened}
                told.ended |= {incident.incident_id: now() for incident in ended}
                deliveries.write(store)
    if deliveries.model_dump() != before:
        with store.lock("incidents"):
            write_alerts(store)
    return warnings


def _due(incidents: list[Incident], told: Told) -> Iterator[tuple[Message, list[Incident], list[Incident]]]:
    updates: dict[tuple[datetime, str], tuple[list[Incident], list[Incident]]] = defaultdict(lambda: ([], []))
    for incident in incidents:
        if incident.incident_id not in told.opened:
            updates[incident.opened_at, incident.model_version][0].append(incident)
        if incident.resolved_at and incident.incident_id not in told.ended:
            updates[incident.resolved_at, incident.model_version][1].append(incident)
    for _, (opened, ended) in sorted(updates.items()):
        yield incident_message(opened, ended), opened, ended


def alert_rows(store: Store) -> list[Row]:
    channels, rows = Deliveries.read(store).channels.values(), []
    for incident in read_incidents(store):
        times = [told.opened[incident.incident_id] for told in channels if incident.incident_id in told.opened]
        row = {**incident.model_dump(), "is_open": incident.is_open, "notified_at": min(times, default=None)}
        rows.append({name: row[name] for name in ALERTS.column_names})
    return rows


def write_alerts(store: Store) -> None:
    """The `alerts` table, for the publisher. The caller holds the lock on incidents."""
    write_rows(alerts_path(store), ALERTS, alert_rows(store))
