"""warehouse -> report."""

import dagster as dg

from det_pipeline.assets.comparison import version_diff
from det_pipeline.assets.measurement import GROUP, case_metrics
from det_pipeline.assets.resources import RESOURCE_KEY
from det_pipeline.store.warehouse import publish


@dg.asset(deps=[case_metrics, version_diff], group_name=GROUP, kinds={"duckdb"}, required_resource_keys={RESOURCE_KEY})
def warehouse(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """Every table, in data/warehouse.duckdb."""
    project = context.resources.det_pipeline.project()
    put_off = publish(project)
    if put_off:
        context.log.warning(put_off)
    path = dg.MetadataValue.path(project.store.warehouse_path)
    return dg.MaterializeResult(metadata={"path": path, "is_current": not put_off, "put_off": put_off or ""})


@dg.asset(deps=[warehouse], group_name=GROUP, required_resource_keys={RESOURCE_KEY})
def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """One HTML file that opens offline."""
    from det_pipeline.report.write import write_report

    return dg.MaterializeResult(
        metadata={"path": dg.MetadataValue.path(write_report(context.resources.det_pipeline.project()))}
    )
