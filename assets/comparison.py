"""version_diff, with the gate as its check."""

from typing import Any

import dagster as dg

from det_pipeline.assets.measurement import GROUP, case_metrics, check_spec
from det_pipeline.assets.metadata import as_table
from det_pipeline.assets.partitions import PARTITIONS, version_and_day
from det_pipeline.assets.resources import RESOURCE_KEY, Invocation
from det_pipeline.steps import diff_day, finished_runs
from det_pipeline.store.diff_tables import VERSION_DIFFS
from det_pipeline.store.parquet import read_derived

_SHOWN = ("run_id", "baseline_version", "baseline_run_id", "verdict", "change_p_value", "changed_cases", "reasons")


@dg.asset(
    deps=[case_metrics],
    partitions_def=PARTITIONS,
    group_name=GROUP,
    kinds={"parquet"},
    required_resource_keys={RESOURCE_KEY},
    check_specs=[check_spec("gate", "version_diff", "The verdict is `pass`, or an approved `review`.")],
)
def version_diff(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The day's runs against the baseline's. Empty when there is no baseline."""
    from det_pipeline.comparison.stored import latest_gate_check

    invocation: Invocation = context.resources.det_pipeline
    project = invocation.project()
    version, day = version_and_day(context, project)
    diff_day(project, version, day, invocation.rescore, settle=not invocation.is_command)
    runs = finished_runs(project, version, day)
    diffs = [row for run in runs for row in read_derived(project.store, run, VERSION_DIFFS, _SHOWN)]
    metadata: dict[str, Any] = {"dagster/row_count": len(diffs), "diffs": as_table(diffs, _SHOWN)}
    if latest := latest_gate_check(project.store, runs):
        verdict, check = latest
        result = dg.AssetCheckResult(
            passed=check["passed"],
            severity=dg.AssetCheckSeverity.WARN if verdict == "review" else dg.AssetCheckSeverity.ERROR,
            description=f"The verdict is {verdict}.",
            metadata={"verdict": verdict, "results": as_table([check], ("status", "message", "case_ids"))},
        )
    else:
        # The baseline has no verdict on any night, so that is no failure. For any other version it is.
        is_due = bool(runs) and project.config.baseline not in (None, version)
        result = dg.AssetCheckResult(
            passed=not is_due,
            severity=dg.AssetCheckSeverity.WARN,
            description="No verdict: the baseline has no comparable run." if is_due else "There is nothing to gate.",
        )
    return dg.MaterializeResult(metadata=metadata, check_results=[result])
