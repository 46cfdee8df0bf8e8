"""The Dagster instance of a project, and the runs that commands leave in it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import dagster as dg
from filelock import Timeout

from det_pipeline.project import Project
from det_pipeline.store.atomic import write_text
from det_pipeline.store.folder import Store

_COMMAND_TAG = "det_pipeline/command"


def dagster_home(project: Project) -> Path:
    """DAGSTER_HOME, else data/dagster. A folder that holds nothing yet gets the packaged dagster.yaml."""
    home = Path(os.environ.get("DAGSTER_HOME") or project.store.root / "dagster").expanduser().absolute()
    if not any(home.glob("[!.]*")):
        write_text(home / "dagster.yaml", (files("det_pipeline.assets") / "dagster.yaml").read_text(encoding="utf-8"))
    return home


@contextmanager
def command_tags(store: Store) -> Iterator[dict[str, str]]:
    """Tags for a command's runs. They name a lock that is held for as long as the command lives."""
    name = f"command-{secrets.token_hex(8)}"
    lock = store.lock(name)
    try:
        with lock:
            # The daemon has no code location to retry such a run in.
            yield {_COMMAND_TAG: name, "dagster/max_retries": "0"}
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)


def close_dead_command_runs(instance: dg.DagsterInstance, store: Store) -> None:
    """A killed command's run stays `started`, and would keep its place in the run queue."""
    for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        if _COMMAND_TAG in run.tags:
            lock = store.lock(run.tags[_COMMAND_TAG])
            try:
                if Path(lock.lock_file).exists():
                    with lock.acquire(blocking=False):
                        instance.report_run_canceled(run, "The command that started this run was killed.")
                    Path(lock.lock_file).unlink(missing_ok=True)
            except Timeout:
                continue
