"""What a scored run came to, for the terminal and for Dagster's UI."""

from dataclasses import dataclass

import pyarrow.compute as pc
import pyarrow.parquet as pq

from det_pipeline.errors import ExitCode
from det_pipeline.store.declaration import Table
from det_pipeline.store.folder import Store
from det_pipeline.store.metric_tables import CASE_METRICS, CHECK_RESULTS, FIELD_METRICS, RUN_METRICS
from det_pipeline.store.parquet import Row, read_derived
from det_pipeline.store.run import Run

WORST_SHOWN = 5


def run_figures(store: Store, run: Run) -> Row | None:
    """The run's `run_metrics` row; None until it is scored."""
    return next(iter(read_derived(store, run, RUN_METRICS)), None)


@dataclass(frozen=True)
class Outcome:
    run: Run
    # Empty when a data check kept the run from being scored.
    figures: Row
    checks: list[Row]
    least_stable_cases: list[Row]
    least_stable_fields: list[Row]

    @classmethod
    def of(cls, store: Store, run: Run) -> "Outcome":
        checks = [check for check in read_derived(store, run, CHECK_RESULTS) if check["kind"] != "gate"]
        figures = run_figures(store, run)
        if figures is None:
            return cls(run, {}, checks, [], [])
        by_match = [("exact_match_rate", "ascending"), ("edit_distance", "descending")]
        by_value = [("value_match_rate", "ascending"), ("presence_rate", "ascending")]
        cases = _worst(store, run, CASE_METRICS, "is_identical", by_match)
        return cls(run, figures, checks, cases, _worst(store, run, FIELD_METRICS, "is_stable", by_value))

    @property
    def failed_checks(self) -> list[Row]:
        return [check for check in self.checks if check["passed"] is False]

    @property
    def exit_code(self) -> ExitCode:
        if not self.figures.get("is_valid"):
            return ExitCode.NO_MEASUREMENT
        return ExitCode.BREACHED if self.failed_checks else ExitCode.FINE


def _worst(store: Store, run: Run, table: Table, is_fine: str, order: list[tuple[str, str]]) -> list[Row]:
    rows = pq.read_table(store.derived_folder(run) / f"{table.name}.parquet", partitioning=None)
    return rows.filter(pc.invert(rows[is_fine])).sort_by(order).slice(0, WORST_SHOWN).to_pylist()
