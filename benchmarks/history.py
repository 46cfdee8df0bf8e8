"""What one more night costs with a year stored, against the first night.

A night is `det-pipeline import` of 10 versions x 200 cases x 10 repeats: stored, scored, checked, compared with
the baseline, followed for incidents and published. It has no sampling, whose wait would hide the rest.

The year is made by copying the files of one imported night to each earlier day. Dagster's own history is not copied.
"""

import argparse
import os
import shutil
import tempfile
import time
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from det_pipeline.monitoring.incidents import update_incidents
from det_pipeline.project import Project
from det_pipeline.store.run import new_run_id, today
from det_pipeline.store.warehouse import publish
from tests.commands import det_process, query, write_jsonl, write_project

VERSIONS, CASES, REPEATS = 10, 200, 10
ANSWER = "Step {0}: the question asks for the total of case {0}, so add up its parts and round the sum. " * 3


def night_seconds(folder: Path, day: date) -> np.ndarray:
    """By the clock, and on the processor."""
    rng = np.random.default_rng(day.toordinal())
    calls = (
        {
            "model": f"v{version}",
            "case_id": f"c{case}",
            "output": ANSWER.format(case) + ("" if rng.random() < 0.97 else f"Or {rng.integers(3)}."),
            "latency_ms": rng.normal(500, 30),
        }
        for version in range(VERSIONS)
        for case in range(CASES)
        for _ in range(REPEATS)
    )
    path = write_jsonl(folder / "night.jsonl", calls)
    started = _clocks()
    result = det_process(folder, "import", path, "--day", day)
    assert result.returncode == 0, result.stderr
    return _clocks() - started


def _clocks() -> np.ndarray:
    used = os.times()
    return np.array([time.perf_counter(), used.children_user + used.children_system])


def copy_night(source: Project, target: Project, days: list[date]) -> None:
    shutil.copytree(source.store.root / "snapshots", target.store.root / "snapshots")
    runs = source.store.runs()
    for run in runs:
        folders = (source.store.run_folder(run), source.store.derived_folder(run))
        tables = [{path.name: pq.ParquetFile(path).read() for path in one.glob("*.parquet")} for one in folders]
        plan = source.store.plan(run)
        for day in days:
            started_at = datetime.combine(day, run.started_at.timetz())
            run_id = new_run_id(started_at, run.run_id.partition("-")[2])
            copy = run.model_copy(update={"run_id": run_id, "started_at": started_at, "finished_at": started_at})
            target.store.start_run(copy, plan)
            for folder, named in zip(
                (target.store.run_folder(copy), target.store.derived_folder(copy)), tables, strict=True
            ):
                folder.mkdir(parents=True, exist_ok=True)
                for name, table in named.items():
                    pq.write_table(_filed_under(table, day, run_id), folder / name, compression="zstd")
            target.store.settle(copy)


def _filed_under(table: pa.Table, day: date, run_id: str) -> pa.Table:
    for name, value in (("day", day), ("run_id", run_id)):
        table = table.set_column(table.column_names.index(name), name, pa.repeat(value, len(table)))
    return table


def new_project(folder: Path) -> Project:
    folder.mkdir()
    return Project.load(write_project(folder, baseline="v0"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    start = today() - timedelta(options.days + options.rounds)
    with tempfile.TemporaryDirectory() as scratch:
        model, year = new_project(Path(scratch, "model")), new_project(Path(scratch, "year"))
        night_seconds(model.root, start)
        copy_night(model, year, [start + timedelta(number) for number in range(options.days)])
        update_incidents(year)
        publish(year)
        print(f"Stored: {query(year.root, 'select count(*) as rows from case_metrics')[0]['rows']:,} case_metrics rows")

        # In turns, so that both feel the same load on the machine.
        ratios = []
        for number in range(options.rounds):
            day = start + timedelta(options.days + number)
            first = night_seconds(new_project(Path(scratch, f"first-{number}")).root, day)
            later = night_seconds(year.root, day)
            ratios.append(later / first)
            print(f"First night {first[0]:.1f} s; night {options.days + number + 1} {later[0]:.1f} s", flush=True)
        print("Median ratio: {:.2f} by the clock, {:.2f} on the processor".format(*np.median(ratios, axis=0)))


if __name__ == "__main__":
    main()
