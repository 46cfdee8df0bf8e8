"""`measure` and `compare`: the pipeline's figures for calls in a DataFrame, with no Dagster and nothing stored."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from det_pipeline.errors import InputError
from det_pipeline.files.headers import Record
from det_pipeline.files.records import frame_records, listed_records, whole_if_so
from det_pipeline.importing.read import ReadOptions, read_recorded_file, read_recorded_records
from det_pipeline.importing.runs import RecordedRun, check_suite_applies, recorded_runs
from det_pipeline.metrics.models import Models
from det_pipeline.metrics.replies import group_calls
from det_pipeline.metrics.scores import score_cases
from det_pipeline.store.metric_tables import CASE_METRICS
from det_pipeline.store.parquet import to_arrow
from det_pipeline.suite.case import Case
from det_pipeline.suite.read import read_suite, snapshot_of

if TYPE_CHECKING:
    from det_pipeline.comparison.compare import Comparison

# A DataFrame, a list of dicts, or the path of a file.
Rows: TypeAlias = pd.DataFrame | Iterable[Mapping[str, Any]] | str | os.PathLike[str]


def measure(calls: Rows, suite: Rows | None = None, semantic: bool = True) -> pd.DataFrame:
    """One `case_metrics` row per model and case. A figure that cannot be measured is NaN.

    `calls` has the columns `case_id`, `model` and `output`. `suite` gives cases their schemas and other
    expectations. `semantic=False` skips embeddings.
    """
    models = Models.without_project(semantic)
    rows = []
    for run in _runs(calls, "calls", _cases(suite)):
        key = run.manifest().key_columns()
        rows += [row | key for row in score_cases(group_calls(run.calls, run.plan), run.snapshot.cases, models).cases]
    return to_arrow(CASE_METRICS, rows).to_pandas()


def compare(baseline: Rows, candidate: Rows, suite: Rows | None = None, semantic: bool = True) -> "Comparison":
    """The gate's view of two sets of calls: `.verdict`, `.change_p_value` and, per case, `.cases`."""
    from det_pipeline.comparison.compare import compare_calls

    cases = _cases(suite)
    before, after = _only_run(baseline, "baseline", cases), _only_run(candidate, "candidate", cases)
    return compare_calls(
        group_calls(before.calls, before.plan),
        group_calls(after.calls, after.plan),
        before.snapshot.cases,
        after.snapshot.cases,
        Models.without_project(semantic),
    )


def _only_run(calls: Rows, name: str, cases: dict[str, Case]) -> RecordedRun:
    runs = _runs(calls, name, cases)
    if len(runs) > 1:
        raise InputError(
            f"The {name} holds calls of several models: {', '.join(run.version for run in runs)}. "
            "Pass the rows of one, or drop the `model` column to treat them as one."
        )
    return runs[0]


def _runs(calls: Rows, name: str, cases: dict[str, Case]) -> list[RecordedRun]:
    options = ReadOptions(version=name)
    if isinstance(calls, str | os.PathLike):
        rows = read_recorded_file(Path(calls), options)
    else:
        rows = read_recorded_records(_records(calls, name, "calls"), name, options)
    check_suite_applies(rows, cases)
    return recorded_runs(rows, cases)


def _cases(suite: Rows | None) -> dict[str, Case]:
    if suite is None:
        return {}
    if isinstance(suite, str | os.PathLike):
        return read_suite(Path(suite), needs_input=False).cases
    return snapshot_of(_records(suite, "suite", "cases"), "suite", needs_input=False).cases


def _records(rows: Any, name: str, list_key: str) -> Iterator[Record]:
    if isinstance(rows, pd.DataFrame):
        return frame_records(rows, name)
    if not isinstance(rows, Iterable):
        raise InputError(f"{name} must be a DataFrame, a list of dicts or a path, not {type(rows).__name__}.")
    records = listed_records(rows if isinstance(rows, dict) else list(rows), name, list_key)
    # Dicts that came out of a DataFrame hold NaN for what is missing, which must not become the text "NaN".
    return ((where, {key: _plain(value) for key, value in record.items()}) for where, record in records)


def _plain(value: Any) -> Any:
    is_missing = not isinstance(value, str) and pd.api.types.is_scalar(value) and pd.isna(value)
    return None if is_missing else whole_if_so(value)
