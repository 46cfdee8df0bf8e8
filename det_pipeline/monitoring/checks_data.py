"""Data-quality checks. When one fails, the figures cannot be trusted, and what depends on them does not run."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from det_pipeline.metrics.replies import MIN_USABLE_SHARE
from det_pipeline.monitoring.expectations import Expectation, validate
from det_pipeline.store.folder import Store
from det_pipeline.store.metric_tables import CHECK_RESULTS
from det_pipeline.store.parquet import Row, read_derived, write_derived
from det_pipeline.store.run import Run

STATUS = {True: "passed", False: "failed", None: "not_measured"}
USABLE_SHARE = "usable_share"

# Each check's name, with what it requires.
CALL_CHECKS = {
    "calls_are_planned": "Every call belongs to a planned case.",
    "calls_have_repeats": "Every call has a repeat number.",
    "one_usable_call_per_repeat": "No case and repeat has two usable calls.",
    "latency_is_not_negative": "No latency is negative.",
}


def check_calls(store: Store, run: Run) -> list[Row]:
    """Check a run's stored calls. They never change, so a stored result stands."""
    if stored := [row for row in read_derived(store, run, CHECK_RESULTS) if row["check_name"] in CALL_CHECKS]:
        return stored
    calls = pq.read_table(
        store.calls_path(run), columns=["case_id", "repeat", "latency_ms", "error"], partitioning=None
    ).to_pandas()
    case_numbers = pd.Index(list(store.plan(run))).get_indexer(calls["case_id"]).astype(np.int64)
    frame = pd.DataFrame(
        {
            "planned_case": np.where(case_numbers < 0, np.nan, case_numbers),
            "repeat": calls["repeat"],
            # One number for the pair, because a check on two columns is many times slower.
            "usable_slot": (case_numbers * 2.0**31 + calls["repeat"]).where(calls["error"].isna()),
            "latency_ms": calls["latency_ms"],
        }
    )
    expectations: dict[str, Expectation] = {
        "calls_are_planned": ("ExpectColumnValuesToNotBeNull", {"column": "planned_case"}),
        "calls_have_repeats": ("ExpectColumnValuesToNotBeNull", {"column": "repeat"}),
        "one_usable_call_per_repeat": ("ExpectColumnValuesToBeUnique", {"column": "usable_slot"}),
        "latency_is_not_negative": ("ExpectColumnValuesToBeBetween", {"column": "latency_ms", "min_value": 0}),
    }
    rows = [
        _row(name, outcome.passed, CALL_CHECKS[name])
        | {"case_ids": calls["case_id"].iloc[outcome.failing_rows].dropna().unique()[:10].tolist()}
        for name, outcome in validate(frame, "calls", expectations).items()
    ]
    write_derived(store, run, CHECK_RESULTS, rows, part="calls")
    return rows


def check_validity(figures: Mapping[str, int]) -> Row:
    share = figures["usable_calls"] / figures["planned_calls"]
    expectation = ("ExpectColumnValuesToBeBetween", {"column": USABLE_SHARE, "min_value": MIN_USABLE_SHARE})
    outcome = validate(pd.DataFrame({USABLE_SHARE: [share]}), "validity", {USABLE_SHARE: expectation})[USABLE_SHARE]
    message = f"{figures['usable_calls']:,} of {figures['planned_calls']:,} planned calls are usable."
    return _row(USABLE_SHARE, outcome.passed, message) | {"observed": share, "threshold": MIN_USABLE_SHARE}


def _row(name: str, passed: bool | None, message: str) -> Row:
    whole_run = {"kind": "data", "scope": "run", "subject": ""}
    return whole_run | {"check_name": name, "status": STATUS[passed], "passed": passed, "message": message}
