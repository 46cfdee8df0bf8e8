"""A version's latest valid full runs, with their figures."""

from collections.abc import Iterator

from det_pipeline.store.folder import Store
from det_pipeline.store.metric_tables import RUN_METRICS
from det_pipeline.store.parquet import Row, read_derived
from det_pipeline.store.run import Run


def valid_runs(store: Store, version: str) -> Iterator[tuple[Run, Row]]:
    """Newest first."""
    for run in reversed(store.runs(version)):
        if run.kind == "full":
            yield from ((run, row) for row in read_derived(store, run, RUN_METRICS) if row["is_valid"])
