import csv
import io
import shutil
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pyarrow.parquet as pq
import pytest

from det_pipeline.store.tables import ALL
from tests.commands import det, query, write_jsonl, write_project

HOLDER = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read-only")
print("open", flush=True)
for statement in sys.stdin:
    print(connection.execute(statement).fetchall(), flush=True)
connection.close()
"""


def add_run(folder, model, output="x"):
    write_jsonl(folder / "calls.jsonl", [{"case_id": "a", "model": model, "output": output}] * 2)
    result = det(folder, "import", "calls.jsonl")
    assert result.exit_code == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("first"))
    add_run(folder, "first", "=1+1\x1b[31m")
    return folder


@pytest.fixture
def folder(first_run, tmp_path):
    """Moved to a path with signs that a glob or a quoted string could trip on."""
    return shutil.copytree(first_run, tmp_path / "it's [a] day=1")


@contextmanager
def holder(folder, mode):
    path = folder / "data" / "warehouse.duckdb"
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, path, mode], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "open\n"

        def execute(statement):
            print(statement, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield execute, process


def test_a_reader_neither_blocks_a_run_nor_loses_its_view(folder):
    with holder(folder, "read-only") as (execute, _):
        assert "put off" not in add_run(folder, "second").stderr
        assert execute("select count(*) from runs") == "[(1,)]"
        assert len(query(folder, "from runs")) == 2


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_writer_puts_publishing_off_and_keeps_its_tables(folder, is_killed):
    with holder(folder, "read-write") as (execute, process):
        execute("create table mine as select 1 as n")
        assert "put off" in add_run(folder, "second").stderr
        assert len(query(folder, "from runs")) == 2
        execute("insert into mine values (2)")
        if is_killed:
            process.kill()
    add_run(folder, "third")

    with duckdb.connect(folder / "data" / "warehouse.duckdb", read_only=True) as connection:
        assert connection.execute("select (select sum(n) from mine), count(*) from runs").fetchall() == [(3, 3)]


def test_every_table_is_as_declared_and_commented(folder):
    columns = query(
        folder,
        "select table_name, column_name, comment from duckdb_columns() where schema_name = 'main' and not internal",
    )

    assert {tuple(row.values()) for row in columns} == {(t.name, c.name, c.meaning) for t in ALL for c in t.columns}
    assert len(query(folder, "from calls")) == 2


def test_a_dropped_table_comes_back(folder):
    with duckdb.connect(folder / "data" / "warehouse.duckdb") as connection:
        connection.execute("drop table case_metrics")

    assert len(query(folder, "from case_metrics")) == 1


def test_outputs_stay_text_in_every_format(folder):
    select = "select output, -1 as output from calls limit 1"
    det(folder, "sql", select, "--format", "parquet", "--output", "out.parquet")

    assert list(csv.reader(io.StringIO(det(folder, "sql", select, "--format", "csv").stdout)))[1] == [
        "'=1+1\x1b[31m",
        "-1",
    ]
    assert "=1+1\\x1b[31m" in det(folder, "sql", select).stdout
    assert pq.ParquetFile(folder / "out.parquet").read().to_pylist() == query(folder, select)


@pytest.mark.parametrize("statement", ["select nothing from runs", "drop table runs", ""])
def test_a_bad_query_is_bad_input(folder, statement):
    assert det(folder, "sql", statement).exit_code == 2


def test_a_carriage_return_stays_inside_its_csv_cell(folder):
    det(folder, "sql", "select 'a' || chr(13) || '=1+1' as text", "--format", "csv", "--output", "out.csv")

    assert (folder / "out.csv").read_bytes().decode("utf-8-sig") == 'text\n"a\r=1+1"\n'


def test_an_output_file_in_no_folder_is_bad_input(folder):
    assert det(folder, "sql", "select 1", "--format", "csv", "--output", "absent/out.csv").exit_code == 2
