"""The manifest of a run: one version, sampled or imported on one snapshot."""

import re
import secrets
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from det_pipeline.hashing import content_hash

FIRST_DAY = date(2022, 1, 1)
RESUME_WINDOW = timedelta(hours=24)

# `backfill` runs sample the cases of an earlier snapshot. Only `full` runs enter trends and incidents.
RunKind = Literal["full", "smoke", "backfill", "diagnostic"]


class Run(BaseModel):
    model_config = ConfigDict(protected_namespaces=(), defer_build=True)

    run_id: str
    model_version: str
    started_at: datetime
    finished_at: datetime | None = None
    status: Literal["running", "complete", "incomplete"] = "running"
    kind: RunKind = "full"
    source: Literal["sampled", "imported"] = "sampled"
    snapshot_id: str
    # Both are None for imported calls, whose settings are unknown.
    definition_hash: str | None = None
    definition: dict[str, Any] | None = None
    sampling: dict[str, Any] | None = None
    planned_calls: int
    # False when this machine was too busy to time the calls; latency then raises no alert and decides no verdict.
    is_timing_reliable: bool = True
    warnings: list[str] = Field(default_factory=list)

    @property
    def day(self) -> date:
        return self.started_at.astimezone(UTC).date()

    @property
    def is_finished(self) -> bool:
        return self.status != "running"

    def key_columns(self) -> dict[str, Any]:
        return {"model_version": self.model_version, "day": self.day, "run_id": self.run_id}


def now() -> datetime:
    return datetime.now(UTC)


def today() -> date:
    return now().date()


def new_run_id(started_at: datetime, suffix: str | None = None) -> str:
    return f"{started_at.astimezone(UTC):%Y%m%dT%H%M%S}-{suffix or secrets.token_hex(4)}"


def version_key(name: str) -> str:
    """A version's name as a folder and a Dagster partition key, neither of which can hold every character."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9._-]+', '_', name).strip('._-')[:80] or 'version'}-{content_hash(name)[:6]}"
