"""Alert thresholds, on the run, on each category with limits of its own, and on each critical case."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from det_pipeline.config.thresholds import FLOORS, Limits, Thresholds
from det_pipeline.escaping import one_line
from det_pipeline.monitoring.checks_data import STATUS
from det_pipeline.monitoring.expectations import Expectation, validate
from det_pipeline.store.parquet import Row
from det_pipeline.store.run import Run


class _Subject(NamedTuple):
    scope: str
    name: str
    figures: Row
    limits: dict[str, float]
    cases: list[Row]


def check_thresholds(
    run: Run, thresholds: Thresholds, whole: Row, categories: list[Row], cases: list[Row]
) -> list[Row]:
    subjects = list(_subjects(run.model_version, thresholds, whole, categories, cases))
    columns: dict[str, list[float | None]] = {}
    expectations: dict[str, Expectation] = {}
    for metric in Limits.model_fields:
        columns[metric] = [subject.figures.get(metric) for subject in subjects]
        columns[f"{metric}_limit"] = [subject.limits.get(metric) for subject in subjects]
        high, low = (metric, f"{metric}_limit") if metric in FLOORS else (f"{metric}_limit", metric)
        given = {"column_A": high, "column_B": low, "or_equal": True, "ignore_row_if": "either_value_is_missing"}
        expectations[metric] = ("ExpectColumnPairValuesAToBeGreaterThanB", given)
    # Rounded, so that a mean of exactly the limit does not breach it by its last bit.
    outcomes = validate(pd.DataFrame(columns, dtype=float).round(12), "thresholds", expectations)
    breaches = {metric: set(outcome.failing_rows) for metric, outcome in outcomes.items()}
    return [
        _result(subject, metric, index in breaches[metric], _doubt(run, whole, metric, index in breaches[metric]))
        for index, subject in enumerate(subjects)
        for metric in subject.limits
    ]


def _subjects(
    version: str, thresholds: Thresholds, whole: Row, categories: list[Row], cases: list[Row]
) -> Iterator[_Subject]:
    yield _Subject("run", "", whole, thresholds.limits(version), cases)
    for figures in categories:
        if (name := figures["category"]) in thresholds.categories:
            own = [case for case in cases if case["category"] == name]
            yield _Subject("category", name, figures, thresholds.limits(version, name), own)
    for case in cases:
        if case["is_critical"]:
            yield _Subject("case", case["case_id"], case, thresholds.limits(version, case["category"]), [case])


def _doubt(run: Run, whole: Row, metric: str, is_breached: bool) -> str | None:
    """Why a figure that exists must not be judged."""
    if not whole["is_valid"] and not (metric == "error_rate" and is_breached):
        return "the run is invalid"
    if metric.startswith("latency") and not run.is_timing_reliable:
        return "this machine was too busy to time the calls"
    return None


def _result(subject: _Subject, metric: str, is_breached: bool, doubt: str | None) -> Row:
    observed, limit = subject.figures.get(metric), subject.limits[metric]
    label = metric if subject.scope == "run" else f"{metric} of {subject.scope} '{one_line(subject.name)}'"
    passed = None if observed is None or doubt else not is_breached
    if passed is None:
        message = f"{label} is not measured" + (f": {doubt}." if doubt else ".")
    else:
        side = "within" if passed else "under" if metric in FLOORS else "over"
        message = f"{label} is {observed:.4g}, {side} its limit of {limit:g}."
    return {
        "check_name": metric,
        "kind": "threshold",
        "scope": subject.scope,
        "subject": subject.name,
        "status": STATUS[passed],
        "passed": passed,
        "observed": observed,
        "threshold": limit,
        "message": message,
        "case_ids": _worst_cases(subject.cases, metric, limit) if passed is False else [],
    }


def _worst_cases(cases: list[Row], metric: str, limit: float) -> list[str]:
    sign = 1 if metric in FLOORS else -1
    # A pooled tail ratio is the same in every case, and so singles out none.
    own = [case for case in cases if not (metric == "latency_tail_ratio" and case.get("is_latency_pooled"))]
    beyond = [case for case in own if case.get(metric) is not None and sign * case[metric] < sign * limit]
    return [case["case_id"] for case in sorted(beyond, key=lambda case: (sign * case[metric], case["case_id"]))[:10]]
