"""The first screen: each figure with its interval, its threshold and what it means."""

from collections.abc import Callable
from typing import Any, NamedTuple

from det_pipeline import numbers
from det_pipeline.config.thresholds import FLOORS
from det_pipeline.store.parquet import Row


class Figure(NamedTuple):
    label: str
    spelling: str
    reading: Callable[[float], str] = lambda _: ""


def _exact_match(rate: float) -> str:
    return "deterministic" if rate == 1 else "stable" if rate >= 0.95 else "varies" if rate >= 0.8 else "systematic"


FIGURES = {
    "exact_match_rate": Figure("Exact match", "{:.1%}", _exact_match),
    "edit_distance": Figure(
        "Edit distance", "{:.3f}", lambda x: "consistent" if x < 0.05 else "visible" if x > 0.15 else "slight"
    ),
    "semantic_similarity": Figure("Semantic similarity", "{:.3f}", lambda x: "drifting" if x < 0.95 else "alike"),
    "format_pass_rate": Figure(
        "Format pass", "{:.1%}", lambda x: "always valid" if x == 1 else "some invalid" if x else "never valid"
    ),
    "accuracy": Figure("Accuracy", "{:.1%}"),
    "error_rate": Figure("Failed calls", "{:.1%}"),
    "latency_p50_ms": Figure("Median latency", "{:,.0f} ms"),
    "latency_cv": Figure(
        "Latency CV", "{:.2f}", lambda x: "stable" if x < 0.10 else "investigate" if x > 0.25 else "uneven"
    ),
    "latency_tail_ratio": Figure("p99 / median", "{:.1f}", lambda x: "long tail" if x > 3 else "short tail"),
}


def spelt(name: str, value: float | None) -> str:
    return numbers.spelt(value, FIGURES[name].spelling)


def version_summary(figures: Row, checks: list[Row]) -> dict[str, Any]:
    whole_run = {check["check_name"]: check for check in checks if check["scope"] == "run"}
    failed = [check for check in checks if check["passed"] is False]
    if not figures["is_valid"]:
        status = "invalid"
    else:
        status = "breached" if failed else "unmeasured" if figures["exact_match_rate"] is None else "ok"
    return {
        **figures,
        "status": status,
        "cells": {name: _cell(name, figures, whole_run.get(name)) for name in FIGURES},
        # The table shows the other failures.
        "remarks": [
            *figures["notes"],
            *[check["message"] for check in failed if check["scope"] != "run" or check["check_name"] not in FIGURES][
                :8
            ],
        ],
    }


def _cell(name: str, figures: Row, check: Row | None) -> dict[str, Any] | None:
    if (value := figures[name]) is None:
        return None
    low, high = figures.get(f"{name}_low"), figures.get(f"{name}_high")
    is_judged = figures["is_valid"] and (check is None or check["passed"] is not None)
    return {
        "value": spelt(name, value),
        "interval": "" if low is None or low == high else f"{spelt(name, low)} to {spelt(name, high)}",
        "limit": f"{'≥' if name in FLOORS else '≤'} {spelt(name, check['threshold'])}" if check else "",
        "status": check["status"] if check else "",
        "reading": FIGURES[name].reading(value) if is_judged else "not judged",
    }


def headline(versions: list[dict[str, Any]], diffs: list[Row]) -> str:
    blocked = sorted({diff["model_version"] for diff in diffs if diff["verdict"] == "block"})
    who = f"{blocked[0]} is" if len(blocked) == 1 else f"{len(blocked)} versions are"
    return f"{who} blocked. {_stability(versions)}" if blocked else _stability(versions)


def _stability(versions: list[dict[str, Any]]) -> str:
    measured = [version for version in versions if version["is_valid"] and version["exact_match_rate"] is not None]
    if not measured:
        return "Stability is not measured: no valid run has two outputs for a case."
    worst = min(measured, key=lambda version: version["exact_match_rate"])
    varying = sum(version["exact_match_rate"] < 1 for version in measured)
    if not varying:
        return "Every repeat gave the same output" + (
            "." if len(measured) == len(versions) else ", where that was measured."
        )
    rate = 1 - worst["identical_case_rate"]
    share = f"{numbers.spelt(rate, '{:.1%}' if rate < 0.01 else '{:.0%}')} of its cases gave more than one output"
    if len(versions) == 1:
        return f"{worst['model_version']} varies: {share}."
    verb = "varies" if varying == 1 else "vary"
    return f"{varying} of {len(versions)} versions {verb}. The least stable is {worst['model_version']}: {share}."
