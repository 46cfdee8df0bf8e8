"""The nightly run, and the daily and weekly reports."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from det_pipeline.assets.partitions import partition_key, register_versions
from det_pipeline.config.monitoring import cron_at
from det_pipeline.errors import PipelineError
from det_pipeline.monitoring.incidents import record_failure
from det_pipeline.monitoring.missed_nights import monitored_versions
from det_pipeline.project import Project
from det_pipeline.store.run import today, version_key

DIGEST_TAG = "det_pipeline/digest"
# On the runs that sample unattended.
VERSION_TAG = "det_pipeline/version"

_UNDER_WAY = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]


def sampling_requests(
    instance: dg.DagsterInstance, run_keys: Mapping[str, str], run_config: Mapping[str, Any] | None = None
) -> list[dg.RunRequest]:
    """Today's partition of each version in `run_keys`, unless the version is already queued or being sampled."""
    register_versions(instance, run_keys)
    busy = {run.tags.get(VERSION_TAG) for run in instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY))}
    return [
        dg.RunRequest(run_key, run_config, {VERSION_TAG: key}, partition_key=partition_key(version, today()))
        for version, run_key in run_keys.items()
        if (key := version_key(version)) not in busy
    ]


def build_schedules(project: Project, jobs: Mapping[str, Any]) -> list[dg.ScheduleDefinition]:
    """Times are read once, when the definitions load; versions at every tick."""
    times = project.config.schedule
    running: dict[str, Any] = {"execution_timezone": times.timezone, "default_status": dg.DefaultScheduleStatus.RUNNING}

    @dg.schedule(cron_schedule=cron_at(times.time), job=jobs["measure"], **running)
    def nightly_run(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest]:
        """Samples every monitored version, the baseline first."""
        try:
            current = Project.load(project.locator)
        except PipelineError as error:
            for version in monitored_versions(project):
                record_failure(project, version, str(error))
            raise
        return sampling_requests(context.instance, {name: name for name in monitored_versions(current)})

    report = {"job": jobs["report"], **running}
    schedules = [nightly_run, dg.ScheduleDefinition("daily_report", cron_schedule=cron_at(times.report_time), **report)]
    if times.digest_day:
        weekly = cron_at(times.report_time, times.digest_day)
        schedules.append(
            dg.ScheduleDefinition("weekly_report", cron_schedule=weekly, tags={DIGEST_TAG: "true"}, **report)
        )
    return schedules
