"""Publishing data/warehouse.duckdb, and opening it to read.

DuckDB lets one reader block every writer, so the file is updated on a copy and swapped in. A swap under a writer
would lose that writer's tables, so then publishing waits for another day.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from det_pipeline.errors import PipelineError
from det_pipeline.project import Project
from det_pipeline.store.atomic import replacing
from det_pipeline.store.folder import Store
from det_pipeline.store.sources import Stamps, current_stamps
from det_pipeline.store.tables import ALL

# Analysts' own tools may still be on DuckDB 1.x.
_WRITE_SETTINGS: dict[str, str | bool | int | float | list[str]] = {"storage_compatibility_version": "v1.2.0"}


class _HeldError(Exception):
    """Another connection has the file open for writing."""


def publish(project: Project) -> str | None:
    """Bring the warehouse up to date. Returns a message if that has to be put off."""
    store = project.store
    try:
        if store.warehouse_path.exists():
            with _connect(store.warehouse_path) as connection:
                if _loaded_stamps(connection) == current_stamps(store):
                    return None
        with store.lock("warehouse"):
            _swap_in_update(store)
    except _HeldError:
        return (
            f"Publishing is put off: another program has {store.warehouse_path} open for writing. "
            "Nothing is lost; the next command or sensor tick after it closes the file catches up."
        )
    return None


@contextmanager
def open_warehouse(project: Project) -> Iterator[DuckDBPyConnection]:
    """Current tables to read. While the file is held for writing they are built in memory, without the holder's own."""
    store = project.store
    if not (store.root / "runs").is_dir() and not store.warehouse_path.exists():
        raise PipelineError(f"There is no data in {store.root} yet. Use `det-pipeline run` or `import` first.")
    if publish(project):
        from det_pipeline.store.loading import load_changes

        connection = duckdb.connect()
        load_changes(connection, store, {}, current_stamps(store))
    else:
        connection = _connect(store.warehouse_path)
    with connection:
        connection.execute("set timezone = 'UTC'")
        yield connection


def _swap_in_update(store: Store) -> None:
    from det_pipeline.store.loading import load_changes

    path = store.warehouse_path
    for abandoned in path.parent.glob(f".{path.name}.*"):
        abandoned.unlink()
    if path.exists() and path.with_name(path.name + ".wal").exists():
        # A writer died. Fold its log into the file, or the copy would lack its last changes.
        with _connect(path, read_only=False) as connection:
            connection.execute("checkpoint")
    with ExitStack() as until_swapped, replacing(path) as draft:
        if path.exists():
            # Our read lock keeps writers out. Closing any handle on the file would drop it, so the copy's stays open.
            until_swapped.enter_context(_connect(path))
            with draft.open("wb") as copy:
                shutil.copyfileobj(until_swapped.enter_context(path.open("rb")), copy, 1 << 20)
        try:
            with duckdb.connect(draft, config=_WRITE_SETTINGS) as connection:
                load_changes(connection, store, _loaded_stamps(connection), current_stamps(store))
                connection.execute("checkpoint")
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise PipelineError(f"Cannot publish {path}: {error}. Mend that; the next command catches up.") from None


def _connect(path: Path, read_only: bool = True) -> DuckDBPyConnection:
    try:
        return duckdb.connect(path, read_only=read_only)
    except duckdb.Error as error:
        if isinstance(error, duckdb.ConnectionException) or "lock" in str(error).replace(str(path), "").split():
            raise _HeldError from None
        raise PipelineError(f"Cannot open {path}: {error}. Move it away; it is rebuilt from the data folder.") from None


def _loaded_stamps(connection: DuckDBPyConnection) -> Stamps:
    """Empty if any of our tables is gone, so that all are built again."""
    present = connection.execute("select table_schema, table_name from information_schema.tables").fetchall()
    if not {("det", "loaded"), *(("main", table.name) for table in ALL)} <= set(present):
        return {}
    return {(kind, name): stamp for kind, name, stamp in connection.execute("from det.loaded").fetchall()}
