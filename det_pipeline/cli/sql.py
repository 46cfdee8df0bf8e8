"""`det-pipeline sql`."""

import csv
import sys
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TextIO

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, print_json, print_table, say
from det_pipeline.errors import ExitCode, InputError
from det_pipeline.escaping import one_line, printable, spreadsheet_text

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

_TABLE_ROWS = 1000


@click.command("sql")
@click.argument("query")
@format_option("csv", "parquet")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="File for CSV or Parquet.")
@config_option
def command(query: str, output_format: str, output: Path | None) -> ExitCode:
    """Query the warehouse.

    QUERY is DuckDB SQL, or - to read it from standard input. `det-pipeline sql "show tables"` is a good start.
    """
    import duckdb

    from det_pipeline.store.warehouse import open_warehouse

    if output and output_format not in ("csv", "parquet"):
        raise InputError("--output needs --format csv or --format parquet.")
    if output and not output.parent.is_dir():
        raise InputError(f"--output: there is no folder {output.parent}. Create it, or name another.")
    if output_format == "parquet" and not output and sys.stdout.isatty():
        raise InputError("Parquet is not text. Pass --output FILE.")
    text = sys.stdin.read() if query == "-" else query
    with open_warehouse(current_project()) as connection:
        try:
            if not connection.extract_statements(text):
                raise InputError('The query is empty. Try: det-pipeline sql "show tables"')
            if output_format == "parquet":
                _parquet(connection.sql(text), output)
            else:
                _TEXT_WRITERS[output_format](connection.execute(text), output)
        except duckdb.Error as error:
            raise InputError(
                f"{error}\nThe tables are read-only here; `describe TABLE` lists a table's columns."
            ) from None
    return ExitCode.FINE


def _names(result: "DuckDBPyConnection | DuckDBPyRelation") -> list[str]:
    """Made distinct, since a join can repeat a name which neither JSON nor Parquet can hold."""
    names: list[str] = []
    for name, *_ in result.description:
        while name in names:
            name += "_1"
        names.append(name)
    return names


def _table(result: "DuckDBPyConnection", _: Path | None) -> None:
    rows = result.fetchmany(_TABLE_ROWS + 1)
    print_table(_names(result), ([_cell(value) for value in row] for row in rows[:_TABLE_ROWS]))
    if len(rows) > _TABLE_ROWS:
        say(f"Only the first {_TABLE_ROWS:,} rows are shown; --format csv, json and parquet give all.")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.1f}"
    return "NULL" if value is None else one_line(str(value), 300)


def _json(result: "DuckDBPyConnection", _: Path | None) -> None:
    names = _names(result)
    rows = ([float(value) if isinstance(value, Decimal) else value for value in row] for row in result.fetchall())
    print_json([dict(zip(names, row, strict=True)) for row in rows])


def _csv(result: "DuckDBPyConnection", output: Path | None) -> None:
    with ExitStack() as stack:
        # Excel needs the byte-order mark to read UTF-8.
        file: TextIO = stack.enter_context(output.open("w", encoding="utf-8-sig", newline="")) if output else sys.stdout
        shown = printable if file.isatty() else str
        # The writer quotes only the line ends that it uses, and an unquoted CR would start a new row in a spreadsheet.
        writer = csv.writer(SimpleNamespace(write=lambda line: file.write(line.removesuffix("\r\n") + "\n")))
        rows: list[Any] = [_names(result)]
        while rows:
            writer.writerows([shown(spreadsheet_text(v)) if isinstance(v, str) else v for v in row] for row in rows)
            rows = result.fetchmany(10_000)


def _parquet(result: "DuckDBPyRelation", output: Path | None) -> None:
    import pyarrow.parquet as pq

    batches, names = result.to_arrow_reader(), _names(result)
    schema = batches.schema.empty_table().rename_columns(names).schema
    with pq.ParquetWriter(output or sys.stdout.buffer, schema) as writer:
        for batch in batches:
            writer.write_batch(batch.rename_columns(names))


_TEXT_WRITERS = {"table": _table, "json": _json, "csv": _csv}
