"""Sensors that watch the project: for versions that land, and for incidents."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from det_pipeline.assets.partitions import register_versions
from det_pipeline.assets.schedules import sampling_requests
from det_pipeline.assets.sensors_runs import build_run_sensors
from det_pipeline.hashing import content_hash
from det_pipeline.monitoring.delivery import deliver
from det_pipeline.monitoring.incidents import expect_nightly_runs, update_incidents
from det_pipeline.monitoring.landing import landed_versions, watch_models
from det_pipeline.monitoring.last_good import load_last_good, remember_settings
from det_pipeline.project import Project
from det_pipeline.store.warehouse import publish

_RUNNING = dg.DefaultSensorStatus.RUNNING


def build_sensors(project: Project, jobs: Mapping[str, Any]) -> list[dg.SensorDefinition]:
    intervals = project.config.schedule

    @dg.sensor(job=jobs["measure"], minimum_interval_seconds=intervals.poll_interval_s, default_status=_RUNNING)
    def version_landed(context: dg.SensorEvaluationContext) -> list[dg.RunRequest]:
        """Registers a new version's partition and backfills it."""
        current = Project.load(project.locator)
        register_versions(context.instance, current.version_names())
        # Dagster runs a key once. A backfill that could not start is tried again when the version is mended.
        keys = {
            name: content_hash([name, current.version(name).model_dump_json()]) for name in landed_versions(current)
        }
        backfill = {"ops": {"raw_calls": {"config": {"backfill_days": current.config.schedule.backfill_days}}}}
        return sampling_requests(context.instance, keys, backfill)

    @dg.sensor(minimum_interval_seconds=intervals.watch_interval_s, default_status=_RUNNING)
    def model_listed(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Looks in providers' model lists for new names that match a watch."""
        return _outcome(context, watch_models(Project.load(project.locator)))

    @dg.sensor(minimum_interval_seconds=intervals.poll_interval_s, default_status=_RUNNING)
    def alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Opens and ends incidents, sends what is due, and catches the warehouse up."""
        current = load_last_good(project.locator)
        remember_settings(current)
        expect_nightly_runs(current)
        update_incidents(current)
        return _outcome(context, [*deliver(current), *filter(None, [publish(current)])])

    return [version_landed, model_listed, alerts, *build_run_sensors(project, jobs)]


def _outcome(context: dg.SensorEvaluationContext, warnings: list[str]) -> dg.SkipReason:
    for warning in warnings:
        context.log.warning(warning)
    return dg.SkipReason(" ".join(warnings) or "Up to date.")
