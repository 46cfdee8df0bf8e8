"""suite_snapshot -> raw_calls -> case_metrics, with their checks."""

import warnings
from datetime import date

import dagster as dg

from det_pipeline.assets.metadata import check_result, outcome_metadata
from det_pipeline.assets.partitions import PARTITIONS, version_and_day
from det_pipeline.assets.resources import RESOURCE_KEY, Invocation
from det_pipeline.monitoring.checks_data import check_calls
from det_pipeline.monitoring.landing import backfill
from det_pipeline.outcome import Outcome
from det_pipeline.project import Project
from det_pipeline.steps import diff_day, finished_runs, run_in_focus, sample_run, score_day
from det_pipeline.store.run import today
from det_pipeline.store.warehouse import publish

GROUP = "det_pipeline"
THRESHOLD_CHECKS = {
    "stability_thresholds": ("exact_match_rate", "edit_distance", "semantic_similarity"),
    "quality_thresholds": ("format_pass_rate", "forbidden_rate", "error_rate"),
    "latency_thresholds": ("latency_cv", "latency_tail_ratio"),
}


def check_spec(name: str, asset: str, description: str, blocking: bool = False) -> dg.AssetCheckSpec:
    # Partitioned checks are a preview feature, which Dagster announces at each one.
    with warnings.catch_warnings(action="ignore"):
        return dg.AssetCheckSpec(
            name, asset=asset, description=description, blocking=blocking, partitions_def=PARTITIONS
        )


@dg.asset(group_name=GROUP, required_resource_keys={RESOURCE_KEY})
def suite_snapshot(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The suite's normalised content, stored under its hash."""
    project = context.resources.det_pipeline.project()
    if project.config.suite is None:
        return dg.MaterializeResult(metadata={"note": "No suite is configured; imported calls bring their own cases."})
    project.store.save_snapshot(project.snapshot)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(project.snapshot.id),
        metadata={"snapshot_id": project.snapshot.id, "dagster/row_count": len(project.snapshot.cases)},
    )


class SamplingChoice(dg.Config):
    sample: bool = True
    smoke: bool = False
    # Also diff against the baseline's runs of so many days, as `det-pipeline backfill` does.
    backfill_days: int | None = None


@dg.asset(
    deps=[suite_snapshot],
    partitions_def=PARTITIONS,
    group_name=GROUP,
    kinds={"parquet"},
    required_resource_keys={RESOURCE_KEY},
    check_specs=[check_spec("calls_are_sound", "raw_calls", "Keys are complete and no call counts twice.", True)],
)
def raw_calls(context: dg.AssetExecutionContext, config: SamplingChoice) -> dg.MaterializeResult:
    """Every attempt at every call. Today's partition samples, which costs money; a past one shows what is stored."""
    invocation: Invocation = context.resources.det_pipeline
    project = invocation.project()
    version, day = version_and_day(context, project)
    # A command or a retry may finish a run that began before midnight. Nothing starts one on a past day.
    is_retry = context.run.parent_run_id is not None and project.store.unsettled_runs(version, day)
    if config.sample and version in project.versions and (day == today() or invocation.is_command or is_retry):
        if config.backfill_days is None:
            invocation.sampled.append(
                sample_run(project, project.request(version, config.smoke), day, invocation.progress)
            )
        else:
            backfill(project, version, config.backfill_days)
    run = run_in_focus(project, version, day)
    result = check_result("calls_are_sound", check_calls(project.store, run) if run else [])
    _wrap_up_if_stopped(invocation, project, version, day, result)
    runs = finished_runs(project, version, day)
    metadata = {"runs": len(runs), "planned_calls": sum(each.planned_calls for each in runs)}
    return dg.MaterializeResult(metadata=metadata, check_results=[result])


@dg.asset(
    deps=[raw_calls],
    partitions_def=PARTITIONS,
    group_name=GROUP,
    kinds={"parquet"},
    required_resource_keys={RESOURCE_KEY},
    check_specs=[
        check_spec("run_is_valid", "case_metrics", "At least 80% of planned calls are usable.", blocking=True),
        *(check_spec(name, "case_metrics", ", ".join(metrics)) for name, metrics in THRESHOLD_CHECKS.items()),
    ],
)
def case_metrics(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """Figures per case, field, category and run, checked against the thresholds. Never calls a model under test."""
    invocation: Invocation = context.resources.det_pipeline
    project = invocation.project()
    version, day = version_and_day(context, project)
    score_day(project, version, day, invocation.rescore)
    run = run_in_focus(project, version, day)
    outcome = Outcome.of(project.store, run) if run else None
    checks = outcome.checks if outcome else []
    validity = check_result("run_is_valid", [check for check in checks if check["kind"] == "data"])
    _wrap_up_if_stopped(invocation, project, version, day, validity)
    thresholds = [
        check_result(name, [check for check in checks if check["check_name"] in metrics])
        for name, metrics in THRESHOLD_CHECKS.items()
    ]
    metadata = outcome_metadata(outcome) if outcome else {"case_count": 0}
    return dg.MaterializeResult(metadata=metadata, check_results=[validity, *thresholds])


def _wrap_up_if_stopped(
    invocation: Invocation, project: Project, version: str, day: date, result: dg.AssetCheckResult
) -> None:
    """A failed blocking check skips the assets downstream, yet its `invalid` verdict has to be on record."""
    if not result.passed and result.severity == dg.AssetCheckSeverity.ERROR:
        diff_day(project, version, day, invocation.rescore, settle=not invocation.is_command)
        if not invocation.is_command:
            publish(project)
