"""Declared tables as Parquet files."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from det_pipeline.store.atomic import replacing
from det_pipeline.store.declaration import Table
from det_pipeline.store.folder import Store
from det_pipeline.store.run import Run

Row = dict[str, Any]

ROWS_PER_GROUP = 20_000
_ARROW_TYPES = {
    "varchar": pa.string(),
    "varchar[]": pa.list_(pa.string()),
    "boolean": pa.bool_(),
    "integer": pa.int32(),
    "integer[]": pa.list_(pa.int32()),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "date": pa.date32(),
    # Without a zone, so that DuckDB shows UTC wherever its reader is.
    "timestamp": pa.timestamp("us"),
}


def arrow_schema(table: Table) -> pa.Schema:
    return pa.schema([(column.name, _ARROW_TYPES[column.type]) for column in table.columns])


def to_arrow(table: Table, rows: Sequence[Mapping[str, Any]]) -> pa.Table:
    """Keys that a row lacks become NULL. A timestamp is a datetime, or microseconds since 1970 UTC."""
    return pa.Table.from_struct_array(pa.array(rows, pa.struct(arrow_schema(table))))


def write_rows(path: Path, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write a whole file or none, holding one row group in memory at a time."""
    remaining = iter(rows)
    with replacing(path) as draft, pq.ParquetWriter(draft, arrow_schema(table), compression="zstd") as writer:
        while group := list(islice(remaining, ROWS_PER_GROUP)):
            writer.write_table(to_arrow(table, group))


def read_rows(path: Path, columns: Sequence[str] | None = None) -> list[Row]:
    with pq.ParquetFile(path) as file:
        return file.read(columns).to_pylist()


def write_derived(store: Store, run: Run, table: Table, rows: Iterable[Mapping[str, Any]], part: str = "") -> None:
    """File rows under a run, for the warehouse to pick up. Parts of one table are replaced separately."""
    name = ".".join(filter(None, (table.name, part, "parquet")))
    key = run.key_columns()
    write_rows(store.derived_folder(run) / name, table, ({**row, **key} for row in rows))


def read_derived(store: Store, run: Run, table: Table, columns: Sequence[str] | None = None) -> list[Row]:
    """The rows of every part; none if the run has not been scored."""
    paths = sorted(store.derived_folder(run).glob(f"{table.name}.*parquet"))
    return [row for path in paths for row in read_rows(path, columns)]
