"""Sensors that watch Dagster's own runs: those that died, failed, started too late, or wrote the weekly report."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import Timeout

from det_pipeline.assets.partitions import PARTITIONS
from det_pipeline.assets.schedules import DIGEST_TAG, VERSION_TAG, sampling_requests
from det_pipeline.monitoring.digest import send_digest
from det_pipeline.monitoring.incidents import record_failure
from det_pipeline.monitoring.last_good import load_last_good
from det_pipeline.project import Project
from det_pipeline.store.folder import Store

_PARTITION_TAG = "dagster/partition"


def _marker(store: Store, run_id: str) -> Path:
    return store.root / "locks" / f"run-{run_id}.alive"


@contextmanager
def sign_of_life(store: Store, run_id: str) -> Iterator[None]:
    """Hold a lock beside a marker while a run executes. A marker with a free lock means that its process died.

    Neither Dagster's default launcher nor Celery notices that, and the run would keep its place in the queue.
    """
    with store.lock(f"run-{run_id}") as lock:
        _marker(store, run_id).touch()
        try:
            yield
        finally:
            _marker(store, run_id).unlink(missing_ok=True)
    Path(lock.lock_file).unlink(missing_ok=True)


def close_dead_runs(instance: dg.DagsterInstance, store: Store) -> None:
    for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        if (marker := _marker(store, run.run_id)).exists():
            with suppress(Timeout), store.lock(f"run-{run.run_id}").acquire(blocking=False) as lock:
                if marker.exists():
                    instance.report_run_failed(run, "The process of this run died. Its calls are kept.")
                    marker.unlink()
                Path(lock.lock_file).unlink(missing_ok=True)


def build_run_sensors(project: Project, jobs: Mapping[str, Any]) -> list[dg.SensorDefinition]:
    running: dict[str, Any] = {
        "minimum_interval_seconds": project.config.schedule.poll_interval_s,
        "default_status": dg.DefaultSensorStatus.RUNNING,
    }
    measure = jobs["measure"]

    @dg.sensor(**running)
    def run_died(context: dg.SensorEvaluationContext) -> None:
        """Fails the runs whose process is gone, so that Dagster retries them."""
        close_dead_runs(context.instance, project.store)

    @dg.run_failure_sensor(monitored_jobs=[measure], **running)
    def run_failed(context: dg.RunFailureSensorContext) -> None:
        """Opens an incident for a run that will not be retried. A failed check has its own."""
        errors = [event.step_failure_data.error for event in context.get_step_failure_events()]
        is_check = any(error and error.cls_name == "DagsterAssetCheckFailedError" for error in errors)
        if is_check or context.dagster_run.tags.get("dagster/will_retry") == "true":
            return
        causes = [(error.cause or error).message for error in errors if error]
        current = load_last_good(project.locator)
        version = current.version_of_key(_dimensions(context.dagster_run)["model_version"])
        failed_at = _times(context)[1]
        if not any(run.finished_at and run.finished_at > failed_at for run in current.store.runs(version)):
            record_failure(current, version, " ".join(causes) or context.failure_event.message or "The run failed.")

    @dg.run_status_sensor(
        run_status=dg.DagsterRunStatus.SUCCESS, monitored_jobs=[measure], request_job=measure, **running
    )
    def run_missed_its_day(context: dg.RunStatusSensorContext) -> list[dg.RunRequest]:
        """A run that waited in the queue past midnight UTC sampled nothing, so today's partition takes its place."""
        run = context.dagster_run
        if (
            VERSION_TAG not in run.tags
            or run.parent_run_id
            or _dimensions(run)["day"] == str(_times(context)[0].date())
        ):
            return []
        version = Project.load(project.locator).version_of_key(run.tags[VERSION_TAG])
        return sampling_requests(context.instance, {version: run.run_id}, run.run_config)

    @dg.run_status_sensor(run_status=dg.DagsterRunStatus.SUCCESS, monitored_jobs=[jobs["report"]], **running)
    def weekly_digest(context: dg.RunStatusSensorContext) -> None:
        """Sends the digest once the weekly report is written."""
        if DIGEST_TAG in context.dagster_run.tags:
            (written,) = context.instance.fetch_materializations(dg.AssetKey("report"), limit=1).records
            path = written.asset_materialization and Path(str(written.asset_materialization.metadata["path"].value))
            for warning in send_digest(load_last_good(project.locator), path):
                context.log.warning(warning)

    return [run_died, run_failed, run_missed_its_day, weekly_digest]


def _dimensions(run: dg.DagsterRun) -> Mapping[str, str]:
    return PARTITIONS.get_partition_key_from_str(run.tags[_PARTITION_TAG]).keys_by_dimension


def _times(context: dg.RunStatusSensorContext) -> tuple[datetime, datetime]:
    """When the run started and ended. One that never started did both when it was last updated."""
    (record,) = context.instance.get_run_records(dg.RunsFilter(run_ids=[context.dagster_run.run_id]))
    ended = record.end_time or record.update_timestamp.timestamp()
    return datetime.fromtimestamp(record.start_time or ended, UTC), datetime.fromtimestamp(ended, UTC)
