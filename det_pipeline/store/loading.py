"""Bringing the tables of an open DuckDB database up to date with the data folder. Other tables are left alone."""

import glob
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyConnection

from det_pipeline.store.declaration import Table
from det_pipeline.store.folder import Store
from det_pipeline.store.parquet import Row, to_arrow
from det_pipeline.store.queries import packaged_sql, quoted
from det_pipeline.store.record_tables import CALLS, CASES, RUNS, SUITE_SNAPSHOTS
from det_pipeline.store.run import Run
from det_pipeline.store.sources import ALERTS_FILE, CALLS_VIEW, LAYOUT, Stamps, alerts_path
from det_pipeline.store.tables import ALERTS, ALL, DERIVED, TRENDS


def load_changes(connection: DuckDBPyConnection, store: Store, loaded: Stamps, current: Stamps) -> None:
    connection.execute("begin")
    if loaded.get(LAYOUT) != current[LAYOUT]:
        loaded = {}
        for table in ALL:
            if table is not CALLS:
                columns = ", ".join(f'"{column.name}" {column.type}' for column in table.columns)
                connection.execute(f"create or replace table {table.name} ({columns}); {_comments(table, 'table')}")
    changed = {source for source in loaded.keys() | current.keys() if loaded.get(source) != current.get(source)}

    def names(kind: str, among: Stamps) -> list[str]:
        return sorted(name for its_kind, name in changed & among.keys() if its_kind == kind)

    if CALLS_VIEW in changed:
        _create_calls_view(connection, store, has_calls=bool(current[CALLS_VIEW]))
    if ALERTS_FILE in changed:
        connection.execute("delete from alerts")
        _insert_files(connection, ALERTS, [alerts_path(store)] if current[ALERTS_FILE] else [])
    _delete(connection, (SUITE_SNAPSHOTS, CASES), "snapshot_id", names("snapshot", loaded))
    _delete(connection, (RUNS, *DERIVED), "run_id", [run.partition("/")[2] for run in names("run", loaded)])
    _insert_snapshots(connection, store, names("snapshot", current))
    _insert_runs(connection, store, names("run", current))
    connection.execute(f"delete from {TRENDS.name}; insert into {TRENDS.name} by name {packaged_sql('trends')}")
    _record_stamps(connection, current)
    connection.execute("commit")


def _comments(table: Table, kind: str) -> str:
    statements = [f"comment on {kind} {table.name} is {quoted(table.grain)}"]
    statements += [
        f'comment on column {table.name}."{column.name}" is {quoted(column.meaning)}' for column in table.columns
    ]
    return "; ".join(statements)


def _create_calls_view(connection: DuckDBPyConnection, store: Store, has_calls: bool) -> None:
    """A view, because the calls are most of the data and would have to be copied at every publish."""
    if has_calls:
        pattern = quoted(f"{glob.escape(str(store.root))}/runs/*/*/calls.parquet")
        select = f"select * from read_parquet({pattern}, hive_partitioning = false)"
    else:
        select = (
            "select " + ", ".join(f'null::{column.type} as "{column.name}"' for column in CALLS.columns) + " limit 0"
        )
    connection.execute(f"create or replace view calls as {select}; {_comments(CALLS, 'view')}")


def _delete(connection: DuckDBPyConnection, tables: Sequence[Table], column: str, values: list[str]) -> None:
    for table in tables if values else ():
        connection.execute(f"delete from {table.name} where {column} in (select unnest(?))", [values])


def _insert_files(connection: DuckDBPyConnection, table: Table, paths: list[Path]) -> None:
    if paths:
        source = "read_parquet(?, union_by_name = true, hive_partitioning = false)"
        patterns = [glob.escape(str(path)) for path in paths]
        connection.execute(f"insert into {table.name} by name select * from {source}", [patterns])


def _insert_rows(connection: DuckDBPyConnection, table: Table, rows: list[Row]) -> None:
    if rows:
        connection.from_arrow(to_arrow(table, rows)).insert_into(table.name)


def _insert_snapshots(connection: DuckDBPyConnection, store: Store, snapshot_ids: list[str]) -> None:
    counts = []
    for snapshot_id in snapshot_ids:
        cases = list(_case_rows(store, snapshot_id))
        _insert_rows(connection, CASES, cases)
        counts.append({"snapshot_id": snapshot_id, "case_count": len(cases)})
    _insert_rows(connection, SUITE_SNAPSHOTS, counts)


def _case_rows(store: Store, snapshot_id: str) -> Iterator[Row]:
    snapshot = store.snapshot(snapshot_id)
    smoke_ids = {case.id for case in snapshot.smoke_cases()}
    for case in snapshot.cases.values():
        yield {
            "snapshot_id": snapshot_id,
            "case_id": case.id,
            "category": case.category,
            "is_critical": case.critical,
            "is_smoke": case.id in smoke_ids,
            "prompt": case.prompt,
            "expected": case.expected,
            "input_hash": case.input_hash,
            "definition": json.dumps(case.given()),
        }


def _insert_runs(connection: DuckDBPyConnection, store: Store, names: list[str]) -> None:
    runs = [Run.model_validate_json((store.root / "runs" / name / "manifest.json").read_bytes()) for name in names]
    _insert_rows(connection, RUNS, [_run_row(run) for run in runs])
    files = [path for run in runs for path in sorted(store.derived_folder(run).glob("[!.]*.parquet"))]
    for table in DERIVED:
        _insert_files(connection, table, [path for path in files if path.name.startswith(f"{table.name}.")])
    connection.execute(
        "update runs set status = 'invalid' "
        "where status != 'invalid' and run_id in (select run_id from run_metrics where not is_valid)"
    )


def _run_row(run: Run) -> Row:
    as_json = {key: json.dumps(value) for key in ("definition", "sampling") if (value := getattr(run, key)) is not None}
    return run.model_dump() | as_json | run.key_columns()


def _record_stamps(connection: DuckDBPyConnection, stamps: Stamps) -> None:
    rows = [{"kind": kind, "name": name, "stamp": stamp} for (kind, name), stamp in stamps.items()]
    connection.register("stamps", pa.Table.from_pylist(rows))
    connection.execute("create schema if not exists det; create or replace table det.loaded as select * from stamps")
    connection.unregister("stamps")
