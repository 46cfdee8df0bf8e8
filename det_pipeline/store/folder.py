"""Where everything lies in the data folder.

format.json                       the format version
snapshots/<id>.json               records: never rebuilt
runs/<version>/<run id>/          manifest.json, plan.json, calls.parquet, baselines/
monitoring/                       incidents, deliveries, discovered versions
derived/<version>/<run id>/       <table>[.<part>].parquet; `rescore` rebuilds these
cache/  locks/  dagster/  reports/  warehouse.duckdb
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from det_pipeline.errors import InputError
from det_pipeline.store.atomic import write_text
from det_pipeline.store.run import Run, version_key
from det_pipeline.suite.case import Case
from det_pipeline.suite.snapshot import Snapshot

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Store:
    root: Path

    def check_format(self) -> None:
        marker = self.root / "format.json"
        found = json.loads(marker.read_bytes())["format_version"] if marker.exists() else FORMAT_VERSION
        if found > FORMAT_VERSION:
            raise InputError(
                f"{self.root} holds data in format {found}, and this det-pipeline reads up to format "
                f"{FORMAT_VERSION}. Upgrade det-pipeline; nothing was changed."
            )

    def create(self) -> None:
        if not (self.root / "format.json").exists():
            write_text(self.root / "format.json", json.dumps({"format_version": FORMAT_VERSION}) + "\n")

    def lock(self, name: str) -> "BaseFileLock":
        """A lock between processes, which the system frees when its holder dies."""
        from filelock import FileLock

        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / f"{name}.lock")

    @property
    def warehouse_path(self) -> Path:
        return self.root / "warehouse.duckdb"

    def snapshot_path(self, snapshot_id: str) -> Path:
        return self.root / "snapshots" / f"{snapshot_id}.json"

    def save_snapshot(self, snapshot: Snapshot) -> None:
        self.create()
        if not self.snapshot_path(snapshot.id).exists():
            write_text(self.snapshot_path(snapshot.id), json.dumps([case.given() for case in snapshot.cases.values()]))

    def snapshot(self, snapshot_id: str) -> Snapshot:
        return Snapshot.of(map(Case.model_validate, json.loads(self.snapshot_path(snapshot_id).read_bytes())))

    def run_folder(self, run: Run) -> Path:
        return self.root / "runs" / version_key(run.model_version) / run.run_id

    def derived_folder(self, run: Run) -> Path:
        return self.root / "derived" / version_key(run.model_version) / run.run_id

    def calls_path(self, run: Run) -> Path:
        """Exists once the run is finished."""
        return self.run_folder(run) / "calls.parquet"

    def start_run(self, run: Run, plan: Mapping[str, int]) -> None:
        """Record a new run, with the number of calls planned for each case."""
        self.create()
        write_text(self.run_folder(run) / "plan.json", json.dumps(plan))
        (self.run_folder(run) / "unsettled").touch()
        self.save_run(run)

    def save_run(self, run: Run) -> None:
        write_text(self.run_folder(run) / "manifest.json", run.model_dump_json(indent=1))

    def plan(self, run: Run) -> dict[str, int]:
        return json.loads((self.run_folder(run) / "plan.json").read_bytes())

    def is_settled(self, run: Run) -> bool:
        """Whether the run's outcome has been delivered. Until then `run` takes it up rather than pay again."""
        return not (self.run_folder(run) / "unsettled").exists()

    def unsettled_runs(self, version: str, day: date | None = None) -> list[Run]:
        folders = (marker.parent for marker in (self.root / "runs" / version_key(version)).glob("*/unsettled"))
        runs = (self.run(version, folder.name) for folder in sorted(folders) if (folder / "manifest.json").exists())
        return [run for run in runs if day in (None, run.day)]

    def settle(self, run: Run) -> None:
        (self.run_folder(run) / "unsettled").unlink(missing_ok=True)

    def runs(self, version: str | None = None, day: date | None = None) -> list[Run]:
        """Oldest first."""
        pattern = f"{'*' if version is None else version_key(version)}/{f'{day:%Y%m%d}' if day else ''}*/manifest.json"
        runs = [Run.model_validate_json(path.read_bytes()) for path in (self.root / "runs").glob(pattern)]
        return sorted(runs, key=lambda run: (run.started_at, run.finished_at or run.started_at, run.run_id))

    def run(self, version: str, run_id: str) -> Run:
        return Run.model_validate_json(
            (self.root / "runs" / version_key(version) / run_id / "manifest.json").read_bytes()
        )

    def versions(self) -> list[str]:
        """The names that have a stored run."""
        firsts = (next(folder.glob("*/manifest.json"), None) for folder in (self.root / "runs").glob("*"))
        return sorted(json.loads(path.read_bytes())["model_version"] for path in firsts if path)
