"""Every table of the warehouse."""

from det_pipeline.store.diff_tables import CASE_DIFFS, VERSION_DIFFS
from det_pipeline.store.metric_tables import CASE_METRICS, CATEGORY_METRICS, CHECK_RESULTS, FIELD_METRICS, RUN_METRICS
from det_pipeline.store.monitoring_tables import ALERTS, TRENDS
from det_pipeline.store.record_tables import CALLS, CASES, RUNS, SUITE_SNAPSHOTS

# Filed as Parquet under each run's derived folder.
DERIVED = (CASE_METRICS, FIELD_METRICS, RUN_METRICS, CATEGORY_METRICS, VERSION_DIFFS, CASE_DIFFS, CHECK_RESULTS)
ALL = (SUITE_SNAPSHOTS, CASES, RUNS, CALLS, *DERIVED, TRENDS, ALERTS)
