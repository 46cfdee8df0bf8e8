"""The command line's way into Dagster: it materialises the assets that the schedule does, in this process."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import click
import dagster as dg

# Dagster exports neither of these, and offers no other way to tell a failed check or Ctrl-C from a fault.
from dagster._core.errors import DagsterAssetCheckFailedError, DagsterExecutionInterruptedError
from sqlalchemy.exc import OperationalError

from det_pipeline.assets.definitions import asset_definitions
from det_pipeline.assets.instance import dagster_home
from det_pipeline.assets.partitions import partition_key, register_versions
from det_pipeline.assets.resources import Invocation
from det_pipeline.assets.sensors_runs import close_dead_runs
from det_pipeline.cli.progress import terminal_progress
from det_pipeline.cli.terminal import tell
from det_pipeline.errors import PipelineError
from det_pipeline.monitoring.delivery import deliver
from det_pipeline.monitoring.incidents import update_incidents
from det_pipeline.project import Project
from det_pipeline.steps import day_to_sample, finished_runs
from det_pipeline.store.run import Run

SCORING = ("raw_calls", "case_metrics", "version_diff")

# Dagster's own capture would take over standard error, and with it the progress bar.
_NO_LOG_CAPTURE = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
# The daemon has no code location in which to retry a command's run.
_NO_RETRY = {"dagster/max_retries": "0"}
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass
class Pipeline:
    project: Project
    instance: dg.DagsterInstance
    invocation: Invocation
    # Scored by this command, and settled once it has published them.
    scored: list[Run] = field(default_factory=list)
    _jobs: dict[tuple[str, ...], dg.JobDefinition] = field(default_factory=dict)

    def sample(self, version: str, smoke: bool = False) -> Run:
        """Sample a version, or finish its waiting run; then score and diff it."""
        day = day_to_sample(self.project, self.project.request(version, smoke))
        with terminal_progress() as self.invocation.progress:
            self.materialise(("suite_snapshot", *SCORING), (version, day), {"raw_calls": {"smoke": smoke}})
        return self.invocation.sampled[-1]

    def score(self, runs: Iterable[Run]) -> None:
        """Score and diff stored runs, with no model call: day by day, the baseline first."""
        baseline = self.project.config.baseline
        order = sorted({(run.day, run.model_version != baseline, run.model_version) for run in runs})
        is_hidden = len(order) < 2 or not sys.stderr.isatty()
        with click.progressbar(order, label="Scoring", hidden=is_hidden, show_pos=True, file=sys.stderr) as partitions:
            for day, _, version in partitions:
                self.materialise(SCORING, (version, day), {"raw_calls": {"sample": False}})

    def materialise(
        self, assets: Sequence[str], partition: tuple[str, date] | None = None, config: Mapping[str, Any] | None = None
    ) -> dg.ExecuteInProcessResult | None:
        """One Dagster run. `config` is by asset. Returns None when a blocking check stopped it."""
        if partition:
            register_versions(self.instance, [partition[0]])
        ops = {asset: {"config": values} for asset, values in (config or {}).items()}
        result = None
        try:
            result = self._job(tuple(assets)).execute_in_process(
                run_config={**_QUIET, "ops": ops},
                instance=self.instance,
                partition_key=partition_key(*partition) if partition else None,
                tags=_NO_RETRY,
            )
        except DagsterAssetCheckFailedError:
            pass
        except DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except OperationalError as error:
            raise PipelineError(f"Dagster's storage failed: {error.orig}. Is the disk full? Calls are kept.") from None
        if partition and "case_metrics" in assets:
            self.scored += finished_runs(self.project, *partition)
        return result

    def publish(self) -> None:
        result = self.materialise(["warehouse"])
        if result and (put_off := result.asset_materializations_for_node("warehouse")[0].metadata["put_off"].value):
            tell(str(put_off), "yellow")

    def _job(self, assets: tuple[str, ...]) -> dg.JobDefinition:
        if assets not in self._jobs:
            job = dg.define_asset_job("command_line", list(assets))
            self._jobs[assets] = asset_definitions(self.invocation, jobs=[job]).resolve_job_def(job.name)
        return self._jobs[assets]


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    project.store.create()
    # Two processes that create Dagster's SQLite files at once trip over each other.
    with project.store.lock("dagster-home"):
        home = str(dagster_home(project))
        instance = dg.DagsterInstance.local_temp(home, overrides={"compute_logs": _NO_LOG_CAPTURE})
        register_versions(instance, project.version_names())
        close_dead_runs(instance, project.store)
    with instance:
        yield instance


@contextmanager
def open_pipeline(project: Project, rescore: bool = False) -> Iterator[Pipeline]:
    """On the way out, after an error too, updates incidents and publishes. Rescoring notifies nobody."""
    with open_instance(project) as instance, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="dagster")
        pipeline = Pipeline(project, instance, Invocation(project.locator, project, rescore))
        try:
            yield pipeline
        except PipelineError:
            _conclude(pipeline)
            raise
        _conclude(pipeline)


def _conclude(pipeline: Pipeline) -> None:
    project = pipeline.project
    if not pipeline.invocation.rescore:
        update_incidents(project)
        for warning in deliver(project):
            tell(warning, "yellow")
    pipeline.publish()
    for run in pipeline.scored:
        project.store.settle(run)


def ui_command(project: Project, monitor: bool) -> tuple[list[str], Path]:
    """The module and arguments that start Dagster's UI, and its DAGSTER_HOME."""
    with open_instance(project):
        home = dagster_home(project)
    if monitor:
        return ["dagster", "dev"], home
    # With no daemon to empty the queue, runs launched from the UI have to start at once.
    unqueued = {
        "run_coordinator": {"module": "dagster._core.run_coordinator", "class": "DefaultRunCoordinator"},
        "concurrency": {},
    }
    with dg.DagsterInstance.local_temp(str(home), overrides=unqueued) as instance:
        return ["dagster_webserver", "--instance-ref", dg.serialize_value(instance.get_ref())], home
