"""What the warehouse is built from, with a stamp for each part that changes when the part does."""

import os
from pathlib import Path

from det_pipeline.hashing import content_hash
from det_pipeline.store.folder import Store
from det_pipeline.store.queries import packaged_sql
from det_pipeline.store.tables import ALL

# By kind and name.
Stamps = dict[tuple[str, str], str]

LAYOUT = ("layout", "")
CALLS_VIEW = ("calls", "")
ALERTS_FILE = ("alerts", "")


def alerts_path(store: Store) -> Path:
    return store.root / "monitoring" / "alerts.parquet"


def current_stamps(store: Store) -> Stamps:
    root = str(store.root)
    has_calls = next(store.root.glob("runs/*/*/calls.parquet"), None) is not None
    stamps = {
        LAYOUT: content_hash([repr(ALL), packaged_sql("trends")]),
        # The view names its files by their full path, so it is made again when the folder moves.
        CALLS_VIEW: root if has_calls else "",
        ALERTS_FILE: _stamp(str(alerts_path(store))),
    }
    stamps |= {("snapshot", name.removesuffix(".json")): "" for name in _names(f"{root}/snapshots")}
    for version in _names(f"{root}/runs"):
        for run in (f"{version}/{run_id}" for run_id in _names(f"{root}/runs/{version}")):
            if manifest := _stamp(f"{root}/runs/{run}/manifest.json"):
                # Every derived file is moved into place, which updates its folder's time.
                stamps["run", run] = f"{manifest} {_stamp(f'{root}/derived/{run}')}"
    return stamps


def _names(folder: str) -> list[str]:
    return [name for name in os.listdir(folder) if not name.startswith(".")] if os.path.isdir(folder) else []


def _stamp(path: str) -> str:
    try:
        return str(os.stat(path).st_mtime_ns)
    except FileNotFoundError:
        return ""
