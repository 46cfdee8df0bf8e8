"""version_diff, with the gate as its check."""

import dagster as dg

from det_pipeline.assets.measurement import GROUP, case_metrics
from det_pipeline.assets.partitions import PARTITIONS, version_and_day
from det_pipeline.assets.resources import RESOURCE_KEY, Invocation
from det_pipeline.steps import diff_day


@dg.asset(deps=[case_metrics], partitions_def=PARTITIONS, group_name=GROUP, required_resource_keys={RESOURCE_KEY})
def version_diff(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The day's runs against the baseline's. Empty when there is no baseline."""
    invocation: Invocation = context.resources.det_pipeline
    project = invocation.project()
    version, day = version_and_day(context, project)
    diff_day(project, version, day, invocation.rescore, settle=not invocation.is_command)
    return dg.MaterializeResult()
