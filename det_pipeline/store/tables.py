"""Every table of the warehouse."""

from det_pipeline.store.diff_tables import CASE_DIFFS, VERSION_DIFFS
from det_pipeline.store.metric_tables import CASE_METRICS, CATEGORY_METRICS, CHECK_RESULTS, FIELD_METRICS, RUN_METRICS
from det_pipeline.store.monitoring_tables import ALERTS, TRENDS
from det_pipeline.store.record_tables import CALLS, CASES, RUNS, SUITE_SNAPSHOTS

# Filed as Parquet under each run's derived folder.
DERIVED = (CASE_METRICS, FIELD_METRICS, RUN_METRICS, CATEGORY_METRICS, VERSION_DIFFS, CASE_DIFFS, CHECK_RESULTS)
ALL = (SUITE_SNAPSHOTS, CASES, RUNS, CALLS, *DERIVED, TRENDS, ALERTS)


def data_dictionary() -> str:
    """The text of docs/data-dictionary.md."""
    lines = [
        "# Data dictionary",
        "",
        "The tables of `data/warehouse.duckdb`. Times are UTC. A figure that could not be measured is NULL.",
        "`make docs` writes this page from the declarations in `det_pipeline/store/`; the same text is in DuckDB's",
        "column comments (`select * from duckdb_columns()`).",
    ]
    for table in ALL:
        key = ", ".join(f"`{name}`" for name in table.key)
        lines += [
            "",
            f"## {table.name}",
            "",
            f"{table.grain} Key: {key}.",
            "",
            "| Column | Type | Meaning |",
            "|---|---|---|",
        ]
        lines += [f"| `{column.name}` | {column.type} | {column.meaning} |" for column in table.columns]
    return "\n".join(lines) + "\n"
