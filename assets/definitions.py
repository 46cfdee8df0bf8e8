"""The one factory of Dagster definitions, for the code location, the command line and users' own deployments."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg

from det_pipeline.assets.comparison import version_diff
from det_pipeline.assets.measurement import case_metrics, raw_calls, suite_snapshot
from det_pipeline.assets.publishing import report, warehouse
from det_pipeline.assets.resources import RESOURCE_KEY, Invocation
from det_pipeline.assets.schedules import build_schedules
from det_pipeline.assets.sensors import build_sensors
from det_pipeline.assets.sensors_runs import sign_of_life
from det_pipeline.monitoring.last_good import load_last_good

ASSETS = (suite_snapshot, raw_calls, case_metrics, version_diff, warehouse, report)


def asset_definitions(invocation: Invocation, **others: Any) -> dg.Definitions:
    @dg.resource
    def for_one_run(context: dg.InitResourceContext) -> Iterator[Invocation]:
        with sign_of_life(invocation.project().store, context.run.run_id if context.run else "none"):
            yield invocation

    return dg.Definitions(assets=ASSETS, resources={RESOURCE_KEY: for_one_run}, **others)


def _job(name: str, assets: list[dg.AssetsDefinition], description: str) -> Any:
    # A process for each step would import the libraries, and load the embedding model, once a step.
    return dg.define_asset_job(name, assets, description=description, executor_def=dg.in_process_executor)


def build_definitions(config: Path | str | None = None) -> dg.Definitions:
    """Assets, jobs, schedules and sensors for the project of `config`, found as the command line finds it."""
    project = load_last_good(config)
    derived = [case_metrics, version_diff, warehouse]
    jobs = {
        "measure": _job("measure", [suite_snapshot, raw_calls, *derived], "Sample today, score, compare and publish."),
        "rescore": _job("rescore", derived, "Rebuild what is derived from stored calls. Never samples."),
        "report": _job("write_report", [warehouse, report], "Write the HTML report."),
    }
    return asset_definitions(
        Invocation(project.locator),
        jobs=list(jobs.values()),
        schedules=build_schedules(project, jobs),
        sensors=build_sensors(project, jobs),
    )
