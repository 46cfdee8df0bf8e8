"""Storing and scoring a run of any day, with no provider and no Dagster."""

from datetime import UTC, datetime, time, timedelta

from det_pipeline.monitoring.delivery import alert_rows, deliver
from det_pipeline.monitoring.incidents import update_incidents
from det_pipeline.project import Project
from det_pipeline.scoring import score_run
from det_pipeline.store.parquet import write_rows
from det_pipeline.store.record_tables import CALLS
from det_pipeline.store.run import Run, new_run_id, today
from det_pipeline.suite.case import Case
from det_pipeline.suite.snapshot import Snapshot
from tests.commands import write_project

REPEATS = 10
START = today() - timedelta(100)


def day(number):
    return START + timedelta(number)


def make_project(folder, **config):
    return Project.load(write_project(folder, **config))


def outputs(odd=0, answer="The answer to this question is", cases=5):
    """Every case has this many calls with an ending of their own."""
    return {f"c{case}": [f"{answer} {case}{n if n < odd else ''}" for n in range(REPEATS)] for case in range(cases)}


def store_run(project, number, texts=None, version="prod", call=None, score=True, hour=2, **manifest):
    """An output of None is a failed call."""
    texts, store = texts or outputs(), project.store
    started_at = datetime.combine(day(number), time(hour), UTC)
    snapshot = Snapshot.of(Case(id=case_id, prompt="Say it.") for case_id in texts)
    run = Run(
        **{"source": "imported", **manifest},
        run_id=new_run_id(started_at),
        model_version=version,
        started_at=started_at,
        finished_at=started_at,
        status="complete",
        snapshot_id=snapshot.id,
        planned_calls=sum(map(len, texts.values())),
    )
    rows = [
        {"case_id": case_id, "repeat": repeat, "attempt": 1, "output": text, "error": None if text else "timed out"}
        for case_id, own in texts.items()
        for repeat, text in enumerate(own)
    ]
    store.save_snapshot(snapshot)
    write_rows(store.calls_path(run), CALLS, [row | run.key_columns() | (call or {}) for row in rows])
    store.start_run(run, {case_id: len(own) for case_id, own in texts.items()})
    if score:
        score_run(project, run)
        store.settle(run)
    return run


def notify(project):
    update_incidents(project)
    return deliver(project)


def incidents(project, kind):
    """The days on which each opened and ended, as numbers."""
    return [
        tuple(row[name] and (row[name] - START).days for name in ("opened_day", "resolved_day"))
        for row in alert_rows(project.store)
        if row["kind"] == kind
    ]
