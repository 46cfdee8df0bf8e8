"""Figures and check results as Dagster shows them."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from det_pipeline.outcome import Outcome
from det_pipeline.store.parquet import Row

_HEADLINE = (
    *("exact_match_rate", "edit_distance", "semantic_similarity", "format_pass_rate", "accuracy", "error_rate"),
    *("latency_p50_ms", "latency_cv", "case_count", "usable_calls", "cost"),
)


def as_table(rows: Sequence[Row], columns: Sequence[str]) -> dg.TableMetadataValue:
    """A table's cells are shown as text, where Markdown would let a case id become a link or an image."""
    return dg.MetadataValue.table(
        [dg.TableRecord({column: _cell(row[column]) for column in columns}) for row in rows],
        dg.TableSchema([dg.TableColumn(column) for column in columns]),
    )


def _cell(value: Any) -> Any:
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def outcome_metadata(outcome: Outcome) -> dict[str, Any]:
    metadata = {name: outcome.figures[name] for name in _HEADLINE if outcome.figures.get(name) is not None}
    metadata["run_id"] = outcome.run.run_id
    if outcome.least_stable_cases:
        columns = ("case_id", "distinct_outputs", "exact_match_rate", "edit_distance")
        metadata["least_stable_cases"] = as_table(outcome.least_stable_cases, columns)
    if outcome.least_stable_fields:
        metadata["least_stable_fields"] = as_table(outcome.least_stable_fields, ("case_id", "path", "top_values"))
    if notes := outcome.figures.get("notes"):
        metadata["notes"] = dg.MetadataValue.text(" ".join(notes))
    return metadata


def check_result(name: str, checks: Sequence[Row]) -> dg.AssetCheckResult:
    """Passes only if something was measured and nothing failed. Only a failed data check stops the run."""
    failed = [check for check in checks if check["passed"] is False]
    is_measured = any(check["passed"] for check in checks)
    stops_the_run = any(check["kind"] == "data" for check in failed)
    described = failed[:10] or [check for check in checks if check["scope"] == "run"]
    return dg.AssetCheckResult(
        check_name=name,
        passed=is_measured and not failed,
        severity=dg.AssetCheckSeverity.ERROR if stops_the_run else dg.AssetCheckSeverity.WARN,
        description=f"{len(failed)} failed." if failed else "Passed." if is_measured else "Nothing was measured.",
        metadata={"results": as_table(described, ("check_name", "status", "message", "case_ids"))},
    )
